import { fromTimestamp, type Nanos } from '../../base/time.ts';
import { mustReplace } from '../../jobspec/compare.ts';
import { runsOnEveryNode, runsToCompletion } from '../../jobspec/job-types.ts';
import { type Allocation, groupOf, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isCanary } from '../health.ts';

/** Whether `other`, which has the same name, has taken the place of an original that was `unknown`. */
export const isRival = (original: Allocation, other: Allocation): boolean =>
  other.ID !== original.ID &&
  !runsOnEveryNode(original.Job) &&
  other.Job.CreateIndex === original.Job.CreateIndex &&
  isCanary(other) === isCanary(original) &&
  (isLive(other) || hasDoneItsWork(other, original));

const hasDoneItsWork = (other: Allocation, original: Allocation): boolean =>
  runsToCompletion(other.Job) &&
  isWanted(other) &&
  other.ClientStatus === 'complete' &&
  other.Job.Version >= original.Job.Version;

/** Whether an allocation that is back stays, rather than the one that replaced it. */
export function keepsOriginal(original: Allocation, replacement: Allocation): boolean {
  const isSuperseded =
    replacement.Job.Version > original.Job.Version && mustReplace(original.Job, replacement.Job, original.TaskGroup);
  if (isSuperseded || !isLive(replacement) || isLeaving(original)) return false;
  if (isLeaving(replacement)) return true;
  switch (groupOf(original).Disconnect?.Reconcile) {
    case 'keep_original':
      return true;
    case 'keep_replacement':
      return false;
    case 'longest_running':
      return runningSince(original) <= runningSince(replacement);
    default:
      return isRunning(original) === isRunning(replacement)
        ? scoreOf(original) >= scoreOf(replacement)
        : isRunning(original);
  }
}

const isLeaving = ({ DesiredTransition }: Allocation): boolean => Boolean(DesiredTransition?.Migrate);

const isRunning = ({ ClientStatus }: Allocation): boolean => ClientStatus === 'running';

/** That of its node, when it was placed. */
const scoreOf = ({ Metrics, NodeID }: Allocation): number =>
  Metrics.ScoreMetaData?.find((score) => score.NodeID === NodeID)?.NormScore ?? 0;

/** By the leader if there is one, or else by the main task that has gone longest without a restart. */
function runningSince(allocation: Allocation): Nanos {
  const { Tasks } = groupOf(allocation);
  const leaders = Tasks.filter(({ Leader }) => Leader);
  const starts = (leaders.length > 0 ? leaders : Tasks.filter(({ Lifecycle }) => !Lifecycle)).map(({ Name }) => {
    const state = allocation.TaskStates?.[Name];
    return (state?.State === 'running' ? fromTimestamp(state.StartedAt) : undefined) ?? Infinity;
  });
  return Math.min(...starts);
}
