import type { Nanos } from '../base/time.ts';
import { runsToCompletion } from '../jobspec/job-types.ts';
import type { Job } from '../jobspec/types.ts';
import { type Allocation, hasEnded } from '../model/allocations/allocation.ts';
import type { Retention } from '../model/cluster/collection.ts';
import { type Deployment, isActive } from '../model/jobs/deployment.ts';
import { type Evaluation, isOpen } from '../model/scheduling/evaluation.ts';
import { awaitedDisksIn } from './awaited-disks.ts';
import { isDeploymentOf } from './reconcile/rollout.ts';
import { hasDoneItsWork, holdsSlot } from './reconcile/situation.ts';

/** Everything that is stored under one job's id. */
export interface History {
  /** Undefined once the job is purged. */
  readonly job: Job | undefined;
  readonly allocations: readonly Allocation[];
  readonly evaluations: readonly Evaluation[];
  readonly deployments: readonly Deployment[];
}

/** The one rule of every collection: a record goes when it has ended, and has not changed for its threshold. */
export const hasLapsed = (changedAt: Nanos, threshold: Nanos, now: Nanos): boolean =>
  threshold === 0 || changedAt + threshold <= now;

/** The part of a history that can go. Removing it never changes what the scheduler would do. */
export function garbageIn(history: History, retention: Retention, now: Nanos): History {
  if (isSpent(history, retention, now)) return history;
  const lapsed = ({ ModifyTime }: { readonly ModifyTime: Nanos }, threshold: Nanos): boolean =>
    hasLapsed(ModifyTime, threshold, now);
  const thresholdOf = (Type: string): Nanos =>
    runsToCompletion({ Type }) ? retention.batchEvaluations : retention.evaluations;

  const [matters, isDiskAwaited] = [mattersIn(history), awaitedDisksIn(history)];
  const allocations = new Set(
    history.allocations.filter(
      (each) => hasEnded(each) && lapsed(each, thresholdOf(each.Job.Type)) && !matters(each) && !isDiskAwaited(each),
    ),
  );
  const referredTo = new Set(
    history.allocations.flatMap((each) => (allocations.has(each) ? [] : [each.EvalID, each.DeploymentID])),
  );
  const { job } = history;
  return {
    job: undefined,
    allocations: [...allocations],
    evaluations: history.evaluations.filter(
      (each) => !isOpen(each) && lapsed(each, thresholdOf(each.Type)) && !referredTo.has(each.ID),
    ),
    // That of the current version stays, since a failed one is what keeps the rollout from going on.
    deployments: history.deployments.filter(
      (each) =>
        !isActive(each) &&
        lapsed(each, retention.deployments) &&
        !referredTo.has(each.ID) &&
        !(job && isDeploymentOf(each, job)),
    ),
  };
}

/** A job goes with all that it has. A service that nobody stopped stays, even with nothing running. */
function isSpent({ job, allocations, evaluations, deployments }: History, retention: Retention, now: Nanos): boolean {
  if (job?.Status !== 'dead' || !(job.Stop || runsToCompletion(job))) return false;
  if (!allocations.every(hasEnded) || evaluations.some(isOpen) || deployments.some(isActive)) return false;
  const times = [job.SubmitTime, ...[...allocations, ...evaluations].map(({ ModifyTime }) => ModifyTime)];
  return times.every((time) => hasLapsed(time, retention.jobs, now));
}

/** Whether the scheduler still goes by an allocation that has ended. */
function mattersIn({ job, evaluations, deployments }: History): (allocation: Allocation) => boolean {
  const counting = new Set(deployments.filter(isActive).map(({ ID }) => ID));
  const hasWorkWaiting = evaluations.some(isOpen);
  return (allocation) => {
    if (counting.has(allocation.DeploymentID ?? '')) return true;
    if (!job || job.Stop || allocation.Job.CreateIndex !== job.CreateIndex) return false;
    return (
      holdsSlot(allocation, job) || hasDoneItsWork(allocation, job) || (hasWorkWaiting && !allocation.NextAllocation)
    );
  };
}
