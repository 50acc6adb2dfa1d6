// Whose ephemeral disk a replacement takes over.

import { shortId } from '../record.ts';
import { type Allocation, type AllocationRecord, groupOf, hasEnded } from './allocation.ts';
import { isStuck } from './stuck.ts';

type LookUp = (id: string) => AllocationRecord | undefined;

/** What an allocation with a sticky or migrating disk is due. */
export type Inheritance =
  /** Ids of allocations that have ended, the latest first. The data is with the first that has any. */
  | { readonly kind: 'data'; readonly from: readonly [string, ...string[]] }
  | { readonly kind: 'nothing'; readonly reason: string };

export function keepsDisk(allocation: Allocation): boolean {
  const { Sticky, Migrate } = groupOf(allocation).EphemeralDisk;
  return Sticky || Migrate;
}

/** A sticky disk is taken over only on its own node. One that migrates is wanted anywhere. */
export function mayTakeDiskOf(previous: AllocationRecord, allocation: Allocation): boolean {
  const { Sticky, Migrate } = groupOf(allocation).EphemeralDisk;
  return Migrate || (Sticky && previous.NodeID === allocation.NodeID);
}

export const hasStarted = ({ TaskStates }: AllocationRecord): boolean =>
  Object.values(TaskStates ?? {}).some(({ StartedAt }) => StartedAt);

/** A lost allocation was given up on, and its node may know better. */
const isKnownToHaveEnded = (allocation: AllocationRecord): boolean =>
  hasEnded(allocation) && allocation.ClientStatus !== 'lost';

const neverStarted = (allocation: AllocationRecord): boolean =>
  allocation.Waiting !== undefined || (isKnownToHaveEnded(allocation) && !hasStarted(allocation));

/** Those that it replaces, the latest first, back to the last one that ran. */
function forebearsOf(allocation: AllocationRecord, lookUp: LookUp): AllocationRecord[] {
  const forebears: AllocationRecord[] = [];
  let previous = lookUp(allocation.PreviousAllocation ?? '');
  while (previous) {
    forebears.push(previous);
    previous = neverStarted(previous) ? lookUp(previous.PreviousAllocation ?? '') : undefined;
  }
  return forebears;
}

/** Undefined if there is nothing to take or to tell, as once a task has started. */
export function inheritanceOf(allocation: Allocation, lookUp: LookUp): Inheritance | undefined {
  if (!allocation.PreviousAllocation || !keepsDisk(allocation) || hasStarted(allocation)) return undefined;
  const forebears = forebearsOf(allocation, lookUp);
  const eldest = forebears.at(-1);
  if (!eldest) return nothing(allocation.PreviousAllocation, 'has been collected');
  const obstacle = neverStarted(eldest) ? undefined : obstacleTo(eldest, allocation);
  if (obstacle) return nothing(eldest.ID, obstacle);
  // One that never started may yet have been given the data.
  const [latest, ...earlier] = forebears.filter((each) => !each.Waiting && mayTakeDiskOf(each, allocation));
  if (latest) return { kind: 'data', from: [latest.ID, ...earlier.map(({ ID }) => ID)] };
  return eldest.PreviousAllocation ? nothing(eldest.PreviousAllocation, 'has been collected') : undefined;
}

const nothing = (id: string, predicate: string): Inheritance => ({
  kind: 'nothing',
  reason: `allocation ${shortId(id)} ${predicate}`,
});

function obstacleTo(previous: AllocationRecord, allocation: Allocation): string | undefined {
  if (!mayTakeDiskOf(previous, allocation))
    return `ran on ${previous.NodeName}, and ephemeral_disk does not set migrate`;
  if (isKnownToHaveEnded(previous)) return undefined;
  return `is ${isStuck(previous) ? 'stuck' : previous.ClientStatus}, and may still write to it`;
}
