import type { AllocationStub } from '../allocations/allocation.ts';
import type { Deployment } from '../jobs/deployment.ts';
import { inOrderOfName, isLeaving, type JobActivity } from '../jobs/rollout.ts';
import type { Evaluation } from './evaluation.ts';

/** How far one evaluation has got. */
export interface EvaluationProgress {
  readonly evaluation: Evaluation;
  readonly deployment: Deployment | undefined;
  /** The one that it was asked to stop, if any, and then those that it placed or updated. */
  readonly allocations: readonly AllocationStub[];
  readonly isOver: boolean;
}

/** With `stoppedId`, it is over only once that allocation has ended and what replaces it has started. */
export function progressOf(evaluation: Evaluation, activity: JobActivity, stoppedId?: string): EvaluationProgress {
  const stopped = activity.allocations.find(({ ID }) => ID === stoppedId);
  const isItsWork = ({ ID, EvalID }: AllocationStub): boolean =>
    EvalID === evaluation.ID || ID === stopped?.NextAllocation;
  const placed = inOrderOfName(activity.allocations.filter(isItsWork));
  const isMoving = stopped && (isLeaving(stopped) || placed.some(({ ClientStatus }) => ClientStatus === 'pending'));
  return {
    evaluation,
    deployment: activity.deployments.find(({ ID }) => ID === evaluation.DeploymentID),
    allocations: stopped ? [stopped, ...placed] : placed,
    isOver: evaluation.Status !== 'pending' && !isMoving,
  };
}
