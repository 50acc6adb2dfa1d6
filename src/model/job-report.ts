import type { JobDiff } from '../jobspec/diff/types.ts';
import type { Job } from '../jobspec/types.ts';
import type { AllocationStub } from './allocation.ts';
import type { Deployment } from './deployment.ts';
import type { Evaluation } from './evaluation.ts';
import type { JobSummary } from './job-summary.ts';

/** What `job status -json` prints for a job. Lists are newest first. */
export interface JobReport {
  readonly Allocations: readonly AllocationStub[];
  readonly Evaluations: readonly Evaluation[];
  readonly LatestDeployment: Deployment | null;
  readonly Summary: JobSummary;
}

/** One entry of a job's history. */
export interface JobVersion {
  readonly job: Job;
  /** From the version that it is compared with, if there is one. */
  readonly diff: JobDiff | undefined;
}
