import type { Nanos, Timestamp } from '../../base/time.ts';
import type { Indexed, JobKey } from '../record.ts';
import type { PlacementFailures, PlanAnnotations } from './placement.ts';

export type EvaluationStatus = 'pending' | 'blocked' | 'complete' | 'failed' | 'canceled';

export type EvaluationTrigger =
  | 'job-register'
  | 'job-deregister'
  | 'periodic-job'
  | 'node-update'
  | 'node-drain'
  | 'job-scaling'
  | 'alloc-stop'
  | 'alloc-failure'
  | 'alloc-reschedule'
  | 'max-disconnect-timeout'
  | 'reconnect'
  | 'deployment-watcher'
  | 'preemption'
  | 'queued-allocs';

/** A request that the scheduler look at one job, and then the record of what it found. Empty fields are left out. */
export interface Evaluation extends Indexed, JobKey {
  readonly ID: string;
  readonly Type: string;
  readonly Priority: number;
  readonly TriggeredBy: EvaluationTrigger;
  readonly Status: EvaluationStatus;
  readonly StatusDescription?: string;
  readonly JobModifyIndex?: number;
  readonly NodeID?: string;
  readonly DeploymentID?: string;
  readonly WaitUntil?: Timestamp;
  readonly PreviousEval?: string;
  readonly NextEval?: string;
  readonly BlockedEval?: string;
  /** Present with `?related=true`. */
  readonly RelatedEvals?: readonly Evaluation[];
  readonly FailedTGAllocs?: PlacementFailures;
  readonly QueuedAllocations?: Readonly<Record<string, number>>;
  readonly PlanAnnotations?: PlanAnnotations;
  readonly SnapshotIndex?: number;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

export const isOpen = ({ Status }: Pick<Evaluation, 'Status'>): boolean => Status === 'pending' || Status === 'blocked';

export const hasFailures = ({ FailedTGAllocs }: Evaluation): boolean => Object.keys(FailedTGAllocs ?? {}).length > 0;

/** Those that led to an evaluation or followed from it, nearest first. */
export function relatedTo(evaluation: Evaluation, byId: (id: string) => Evaluation | undefined): Evaluation[] {
  const chain = new Map([[evaluation.ID, evaluation]]);
  for (const { PreviousEval, NextEval, BlockedEval } of chain.values()) {
    for (const id of [PreviousEval, NextEval, BlockedEval]) {
      const related = id && !chain.has(id) ? byId(id) : undefined;
      if (related) chain.set(related.ID, related);
    }
  }
  return [...chain.values()].slice(1);
}
