import type { Job } from '../../jobspec/types.ts';
import type { Indexed, JobKey } from '../record.ts';

/** Counts of one group's allocations. Those that have ended stay counted after they are collected. */
export interface GroupSummary {
  readonly Queued: number;
  readonly Starting: number;
  readonly Running: number;
  readonly Failed: number;
  readonly Complete: number;
  readonly Lost: number;
  readonly Unknown: number;
}

export interface JobSummary extends Indexed, JobKey {
  readonly Summary: Readonly<Record<string, GroupSummary>>;
  readonly Children: { readonly Pending: number; readonly Running: number; readonly Dead: number } | null;
}

/** A row of the job list. */
export interface JobStub
  extends Indexed,
    Pick<
      Job,
      | 'ID'
      | 'ParentID'
      | 'Name'
      | 'Namespace'
      | 'NodePool'
      | 'Datacenters'
      | 'Type'
      | 'Priority'
      | 'Multiregion'
      | 'Stop'
      | 'Status'
      | 'StatusDescription'
      | 'SubmitTime'
      | 'JobModifyIndex'
    > {
  readonly Periodic: boolean;
  readonly ParameterizedJob: boolean;
  readonly JobSummary: JobSummary | null;
  /** Present with `?meta=true`. */
  readonly Meta?: Job['Meta'];
}
