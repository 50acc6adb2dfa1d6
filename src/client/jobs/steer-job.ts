import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../../model/allocations/allocation.ts';
import type { JobWriteResult } from '../../model/jobs/job-requests.ts';
import type { ScaleStatus } from '../../model/jobs/scaling.ts';
import { type Api, route } from '../api/api.ts';
import type { JobName } from './job-report.ts';

const steer = (api: Api, { ID, Namespace }: JobName, action: string, body: object): Promise<JobWriteResult> =>
  api.put(route`/v1/job/${ID}/${action}`, { JobID: ID, ...body }, { namespace: Namespace });

export interface Scaling {
  readonly group: string;
  readonly count: number;
  /** Refuse unless the job's modify index is this. */
  readonly checkIndex: number | undefined;
}

export const scaleJob = (api: Api, job: JobName, { group, count, checkIndex }: Scaling): Promise<JobWriteResult> =>
  steer(api, job, 'scale', {
    Target: { Job: job.ID, Group: group },
    Count: count,
    Message: 'submitted using the nomadish CLI',
    JobModifyIndex: checkIndex,
  });

export const readScaleStatus = (api: Api, { ID, Namespace }: JobName): Promise<ScaleStatus> =>
  api.get(route`/v1/job/${ID}/scale`, { namespace: Namespace });

/** Refused if the job has moved on from `current`, so that what was shown is what is done. */
export const revertJob = (api: Api, current: Job, version: number): Promise<JobWriteResult> =>
  steer(api, current, 'revert', { JobVersion: version, EnforcePriorVersion: current.Version });

export const evaluateJob = (api: Api, job: JobName, ForceReschedule: boolean): Promise<JobWriteResult> =>
  steer(api, job, 'evaluate', { EvalOptions: { ForceReschedule } });

/** With `reschedule`, batch work is replaced only as its `reschedule` block allows. */
export const stopAllocation = (
  api: Api,
  { ID, Namespace }: Pick<AllocationStub, 'ID' | 'Namespace'>,
  { noShutdownDelay, reschedule }: { readonly noShutdownDelay: boolean; readonly reschedule: boolean },
): Promise<Pick<JobWriteResult, 'EvalID'>> =>
  api.put(
    route`/v1/allocation/${ID}/stop`,
    {},
    { namespace: Namespace, no_shutdown_delay: noShutdownDelay, reschedule },
  );
