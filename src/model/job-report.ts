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
