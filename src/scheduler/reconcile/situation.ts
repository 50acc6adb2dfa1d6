import { runsToCompletion } from '../../jobspec/job-types.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import {
  type Allocation,
  hasEnded,
  isLive,
  isUnknown,
  isWanted,
  mayBeLive,
} from '../../model/allocations/allocation.ts';
import type { Deployment } from '../../model/jobs/deployment.ts';
import { isHealthy } from '../health.ts';
import type { Occasion } from '../plan.ts';
import { type Change, keep, type Stop, stop, type Terrain } from './changes.ts';

/** All that decides what becomes of one group. */
export interface Situation {
  readonly job: Job;
  readonly group: TaskGroup;
  /** The group's, those that have ended included. */
  readonly allocations: readonly Allocation[];
  /** That of the job's current version, whatever its status. */
  readonly deployment: Deployment | undefined;
  readonly terrain: Terrain;
  readonly occasion: Occasion;
  /** Whether an allocation's tasks would have to start afresh to run the current version. */
  readonly isObsolete: (allocation: Allocation) => boolean;
}

export const isCurrent = (allocation: Allocation, job: Job): boolean => allocation.Job.Version === job.Version;

/** Live, and free to stay where it is. */
export const isSteady = (allocation: Allocation, terrain: Terrain): boolean =>
  isLive(allocation) && !allocation.DesiredTransition?.Migrate && !terrain.isLost(allocation);

/** Whether an allocation still answers for its name (or its node), so that there is no vacancy to fill. */
export function holdsSlot(allocation: Allocation, job: Job): boolean {
  if (isLive(allocation)) return true;
  if (allocation.NextAllocation) return false;
  if (isUnknown(allocation) && isWanted(allocation)) return true;
  if (!runsToCompletion(job)) return isWanted(allocation) && allocation.ClientStatus === 'failed';
  // Each version of a batch job runs once.
  const wasCutShort = Boolean(allocation.DesiredTransition?.MigrateDisablePlacement);
  return isCurrent(allocation, job) && (wasCutShort || (isWanted(allocation) && allocation.ClientStatus !== 'lost'));
}

/** It may have been replaced all the same, if it finished while its node was cut off. */
export const hasDoneItsWork = (allocation: Allocation, job: Job): boolean =>
  runsToCompletion(job) && isCurrent(allocation, job) && isWanted(allocation) && allocation.ClientStatus === 'complete';

/** Orders the claimants of one slot, the one to keep first. */
export const byClaim =
  (terrain: Terrain) =>
  (a: Allocation, b: Allocation): number =>
    Number(isSteady(b, terrain)) - Number(isSteady(a, terrain)) ||
    b.Job.Version - a.Job.Version ||
    Number(isHealthy(b)) - Number(isHealthy(a)) ||
    a.CreateIndex - b.CreateIndex;

/** What it takes to be rid of an allocation, which is nothing if that is under way or done. */
export function dismiss(allocation: Allocation, terrain: Terrain): Stop[] {
  if (terrain.isLost(allocation)) return [stop(allocation, 'lost')];
  return mayBeLive(allocation) ? [stop(allocation, 'notNeeded')] : [];
}

/** Takes a slot from its holder. One that has failed is stopped too, so that it never claims the slot again. */
export const unseat = (allocation: Allocation, terrain: Terrain): Stop[] =>
  isWanted(allocation) && hasEnded(allocation) ? [stop(allocation, 'notNeeded')] : dismiss(allocation, terrain);

/** Keeps or updates a steady allocation. Undefined if only replacing it will bring it up to date. */
export function refresh(allocation: Allocation, { job, group, terrain, isObsolete }: Situation): Change | undefined {
  if (isCurrent(allocation, job)) return keep(allocation);
  return !isObsolete(allocation) && terrain.admit(allocation, job, group) ? { kind: 'update', allocation } : undefined;
}

/** The last of those that held a slot, if nothing has followed it yet. */
export function predecessorAmong(former: readonly Allocation[] = []): Allocation | undefined {
  const last = former.reduce<Allocation | undefined>(
    (latest, each) => (latest && latest.CreateIndex > each.CreateIndex ? latest : each),
    undefined,
  );
  if (!last?.NextAllocation) return last;
  // A replacement that gave way to the original on reconnection is followed by one that is older than itself.
  const older = former.filter((each) => each.CreateIndex < last.CreateIndex);
  const original = older.find(({ ID }) => ID === last.NextAllocation);
  return original && predecessorAmong(older.filter((each) => each.CreateIndex <= original.CreateIndex));
}
