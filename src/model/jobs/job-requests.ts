import type { Timestamp } from '../../base/time.ts';
import type { JobDiff } from '../../jobspec/diff/types.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Indexed, StringMap } from '../record.ts';
import type { Evaluation } from '../scheduling/evaluation.ts';
import type { PlacementFailures, PlanAnnotations } from '../scheduling/placement.ts';

/** The source that a version of a job was submitted from. */
export interface JobSubmission {
  readonly Source: string;
  readonly Format: string;
  readonly VariableFlags: StringMap | null;
  readonly Variables: string;
}

/** The answer to registering or stopping a job. `EvalID` is empty if there was nothing to schedule. */
export interface JobWriteResult {
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly Index: number;
  readonly Warnings?: string;
}

export interface JobPlanResult {
  /** Only from a rehearsal: the job as it would be stored. Unlike the file's, it can be compared with the stored one. */
  readonly StrippedJob?: Job;
  /** What `-check-index` needs to run exactly what was planned; 0 for a new job. */
  readonly JobModifyIndex: number;
  readonly Diff: JobDiff | null;
  readonly Annotations: PlanAnnotations | null;
  readonly FailedTGAllocs: PlacementFailures | null;
  /** None of them is stored. */
  readonly CreatedEvals: readonly Omit<Evaluation, keyof Indexed>[] | null;
  readonly NextPeriodicLaunch: Timestamp | null;
  readonly Warnings: string;
  readonly Index: number;
}

export interface JobValidationResult {
  readonly DriverConfigValidated: boolean;
  readonly ValidationErrors: readonly string[] | null;
  readonly Error: string;
  readonly Warnings: string;
}
