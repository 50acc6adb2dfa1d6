import type { JobDiff } from '../../jobspec/diff/types.ts';
import type { Job } from '../../jobspec/types.ts';
import type { AllocationStub } from '../allocations/allocation.ts';
import type { Evaluation } from '../scheduling/evaluation.ts';
import type { Deployment } from './deployment.ts';
import type { JobStub, JobSummary } from './job-summary.ts';

/** What `job status -json` prints for a job. Lists are newest first. */
export interface JobReport {
  readonly Allocations: readonly AllocationStub[];
  readonly Evaluations: readonly Evaluation[];
  readonly LatestDeployment: Deployment | null;
  readonly Summary: JobSummary;
}

/** What a periodic or parameterized job has launched. */
export interface Launched {
  readonly children: readonly JobStub[];
  readonly allocations: readonly AllocationStub[];
}

/** What `job status` and the dashboard show of a job. */
export interface JobDetails {
  readonly job: Job;
  readonly report: JobReport;
  readonly launched?: Launched;
}

/** One entry of a job's history. */
export interface JobVersion {
  readonly job: Job;
  /** From the version that it is compared with, if there is one. */
  readonly diff: JobDiff | undefined;
}
