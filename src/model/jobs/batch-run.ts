// A batch job followed to its end, and what its tasks' fates add up to.

import { groupBy, sortBy, sumBy } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, hasEnded, isWanted } from '../allocations/allocation.ts';
import { failureOf, isExit } from '../allocations/task-failure.ts';
import { isMain } from '../allocations/task-roles.ts';
import type { TaskEvent } from '../allocations/task-state.ts';
import type { NodeStub } from '../nodes/node.ts';
import { isOpen } from '../scheduling/evaluation.ts';
import type { PlacementFailures } from '../scheduling/placement.ts';
import { awaitsStorage } from '../volumes/csi-obstacle.ts';
import {
  inOrderOfName,
  isDue,
  type JobActivity,
  type Outcome,
  outcomeOf,
  type Rollout,
  rolloutOf,
  type Submitted,
  type Trouble,
} from './rollout.ts';

/** What became of work that has ended. */
export type WorkResult =
  | { readonly kind: 'succeeded' }
  | { readonly kind: 'failed'; readonly trouble: Trouble }
  /** Stopped or lost before its end, and not replaced. */
  | { readonly kind: 'cut-short'; readonly allocation: AllocationStub };

export type BatchEnd =
  | WorkResult
  | { readonly kind: 'stopped' }
  | { readonly kind: 'superseded'; readonly version: number }
  /** It should have allocations, and the cluster has none. */
  | { readonly kind: 'forgotten' }
  | { readonly kind: 'never-started'; readonly outcome: Exclude<Outcome, { kind: 'succeeded' }> };

export interface BatchRun extends Rollout {
  /** Every allocation of this version, those that were replaced too. */
  readonly attempts: readonly AllocationStub[];
  /** It had ended before it was submitted this time. */
  readonly isOldNews: boolean;
  /** Undefined while it is worth waiting for. */
  readonly end: BatchEnd | undefined;
}

export interface BatchView extends JobActivity {
  /** The job as it is now. Undefined once it is purged. */
  readonly current: Job | undefined;
  /** With their resources. Needed only while something is unplaced, and empty if they may not be read. */
  readonly nodes: readonly NodeStub[];
}

export function batchRunOf(submitted: Submitted, view: BatchView): BatchRun {
  const rollout = rolloutOf(submitted, view);
  const attempts = inOrderOfName(view.allocations.filter(({ JobVersion }) => JobVersion === submitted.job.Version));
  const submittedAt = rollout.evaluation?.CreateIndex ?? 0;
  const end = endOf(rollout, attempts, view);
  const isOldNews =
    end !== undefined && attempts.length > 0 && attempts.every(({ ModifyIndex }) => ModifyIndex < submittedAt);
  return { ...rollout, attempts, isOldNews, end };
}

function endOf(rollout: Rollout, attempts: readonly AllocationStub[], view: BatchView): BatchEnd | undefined {
  const { job } = rollout;
  const { current, evaluations, nodes } = view;
  if (current?.CreateIndex !== job.CreateIndex) return { kind: 'stopped' };
  // What a task says as it is stopped is still part of its output.
  if (current.Stop) return attempts.every(hasEnded) ? { kind: 'stopped' } : undefined;
  if (current.Version !== job.Version) return { kind: 'superseded', version: current.Version };
  if (!rollout.isScheduled) return undefined;

  const outcome = outcomeOf(rollout);
  if (outcome?.kind === 'unplaced' && mayFitLater(job, outcome.failures, nodes)) return undefined;
  if (outcome && outcome.kind !== 'succeeded') return { kind: 'never-started', outcome };

  const last = lastAttempts(attempts);
  const followUps = new Set(last.map(({ FollowupEvalID }) => FollowupEvalID));
  const isAwaited = evaluations.some(
    (each) => isDue(each) || each.Status === 'blocked' || (isOpen(each) && followUps.has(each.ID)),
  );
  if (isAwaited || !attempts.every(hasEnded)) return undefined;
  const hasWork = job.Type === 'batch' && job.TaskGroups.some(({ Count }) => Count > 0);
  return last.length === 0 && hasWork ? { kind: 'forgotten' } : resultOf(attempts);
}

/** Of each piece of work, the allocation that had the last word. Those of a sysbatch job differ only in their node. */
function lastAttempts(allocations: readonly AllocationStub[]): AllocationStub[] {
  const slots = groupBy(
    sortBy(allocations, ({ CreateIndex }) => CreateIndex),
    ({ Name, JobType, NodeID }) => (JobType === 'sysbatch' ? `${Name} ${NodeID}` : Name),
  );
  return [...slots.values()].flatMap((slot) => slot.slice(-1));
}

/** Of allocations that have all ended. The task that failed first is taken for the cause, since others may follow from it. */
export function resultOf(allocations: readonly AllocationStub[]): WorkResult {
  const last = lastAttempts(allocations);
  const [trouble] = sortBy(last.flatMap(failuresOf), ({ event }) => event.Time);
  if (trouble) return { kind: 'failed', trouble };
  const allocation = last.find(isCutShort);
  return allocation ? { kind: 'cut-short', allocation } : { kind: 'succeeded' };
}

export const failuresOf = (allocation: AllocationStub): Trouble[] =>
  Object.entries(allocation.TaskStates ?? {}).flatMap(([task, state]) => {
    const event = state.Failed ? failureOf(state) : undefined;
    return event ? [{ allocation, task, event, lastWords: [] }] : [];
  });

/** One that had finished may be told to stop afterwards, and then its sidecars alone have been killed. */
function isCutShort(allocation: AllocationStub): boolean {
  if (allocation.ClientStatus !== 'complete') return true;
  return !isWanted(allocation) && !Object.values(allocation.TaskStates ?? {}).some(({ Events }) => endedWell(Events));
}

const endedWell = (events: readonly TaskEvent[] | null): boolean =>
  (events ?? []).findLast((event) => isExit(event) || event.Type.startsWith('Kill'))?.Type === 'Terminated';

/** As a shell would give it. Undefined if the task failed in another way than by a bad exit. */
export function exitCodeOf(event: TaskEvent): number | undefined {
  if (!isExit(event)) return undefined;
  const code = event.Signal ? 128 + event.Signal : event.ExitCode;
  return code > 0 && code <= 255 ? code : undefined;
}

/** Batch work queues for room as a matter of course. But it waits in vain for a node that it is too large for. */
function mayFitLater({ Type, TaskGroups }: Job, failures: PlacementFailures, nodes: readonly NodeStub[]): boolean {
  return (
    Type === 'batch' &&
    TaskGroups.every(({ Name, Tasks, EphemeralDisk }) => {
      const metrics = failures[Name];
      if (!metrics || awaitsStorage(metrics)) return true;
      const main = Tasks.filter(isMain);
      const isLargeEnough = ({ NodeResources: has }: NodeStub): boolean =>
        !has ||
        (sumBy(main, ({ Resources }) => Resources.MemoryMB) <= has.Memory.MemoryMB &&
          sumBy(main, ({ Resources }) => Resources.CPU) <= has.Cpu.CpuShares &&
          sumBy(main, ({ Resources }) => Resources.Cores) <= has.Cpu.TotalCpuCores &&
          EphemeralDisk.SizeMB <= has.Disk.DiskMB);
      return metrics.NodesExhausted > 0 && (nodes.length === 0 || nodes.some(isLargeEnough));
    })
  );
}
