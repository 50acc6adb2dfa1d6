import type { JobName } from '../../client/jobs/job-report.ts';
import type { LogScope } from '../../client/logs/log-roster.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import type { LoggedAllocation } from '../../model/jobs/job-logs.ts';

export type LogTarget =
  | { readonly job: JobName }
  | { readonly deployment: Pick<Deployment, 'JobID' | 'Namespace' | 'JobVersion'> }
  | { readonly allocation: Pick<LoggedAllocation, 'ID' | 'Namespace' | 'Name'>; readonly task?: string };

export function scopeOf(target: LogTarget): LogScope {
  if (!('deployment' in target)) return target;
  // A row of an allocation list does not name its deployment, but has the same version of the job.
  const { JobID, Namespace, JobVersion } = target.deployment;
  return { job: { ID: JobID, Namespace }, only: (allocation) => allocation.JobVersion === JobVersion };
}

export function nameOf(target: LogTarget): string {
  if ('job' in target) return target.job.ID;
  if ('deployment' in target) return `${target.deployment.JobID} v${target.deployment.JobVersion}`;
  return target.task ?? target.allocation.Name;
}

export const taskOf = (target: LogTarget): string | undefined => ('allocation' in target ? target.task : undefined);
