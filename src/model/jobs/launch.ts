import type { Nanos } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Indexed, JobKey } from '../record.ts';

/** A dispatched job keeps its parent's `parameterized` block, but has had its parameters. */
export const awaitsDispatch = (job: Job): boolean => Boolean(job.ParameterizedJob) && !job.Dispatched;

/** Such a job runs nothing itself: it launches other jobs, its children. */
export const launchesJobs = (job: Job): boolean => Boolean(job.Periodic) || awaitsDispatch(job);

/** The schedule that is in force. One that is also parameterized applies to each dispatched child, not to the parent. */
export const scheduleOf = (job: Job): Job['Periodic'] =>
  job.Periodic?.Enabled && !job.Stop && !awaitsDispatch(job) ? job.Periodic : null;

/** When a periodic job is next due. */
export interface Launch extends JobKey, Indexed {
  readonly At: Nanos;
}

export interface LaunchResult {
  /** Empty if there is nothing to schedule yet, or the job had been dispatched before. */
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly Index: number;
}

export interface DispatchResult extends LaunchResult {
  readonly DispatchedJobID: string;
  readonly JobCreateIndex: number;
}

export const LARGEST_PAYLOAD_BYTES = 16 * 1024;
