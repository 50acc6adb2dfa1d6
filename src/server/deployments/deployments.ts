import type { Deployment } from '../../model/jobs/deployment.ts';
import type { JobKey } from '../../model/record.ts';
import { jobKey } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';

/** Newest first. Those of a purged job with the same id are included. */
export const deploymentsOf = (state: State, job: JobKey, limit?: number): Deployment[] =>
  state.deployments.find({ job: jobKey(job) }, { by: ['create_index DESC'], limit });

export const latestDeployment = (state: State, job: JobKey): Deployment | undefined => deploymentsOf(state, job, 1)[0];

/** The rollout of the job's current version, if it has one. */
export function currentDeployment(state: State, key: JobKey): Deployment | undefined {
  const job = state.jobs.get(jobKey(key));
  const deployment = latestDeployment(state, key);
  return job && deployment?.JobCreateIndex === job.CreateIndex && deployment.JobVersion === job.Version
    ? deployment
    : undefined;
}
