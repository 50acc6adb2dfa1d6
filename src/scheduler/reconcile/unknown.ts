import { type Allocation, groupOf, isUnknown, isWanted } from '../../model/allocations/allocation.ts';
import { type Change, keep, type Placement, stop } from './changes.ts';
import type { Situation } from './situation.ts';

/** Replaced while it is `unknown`. It holds no slot, yet may win its own back when its node returns. */
export const isOnStandby = (allocation: Allocation): boolean =>
  isUnknown(allocation) && isWanted(allocation) && !allocation.DesiredTransition?.Migrate;

/**
 * What becomes of a slot whose holder is `unknown`. As in Nomad, replacing it counts as rescheduling:
 * `rescheduled` is what would happen had it failed.
 */
export function tendUnknown(
  holder: Allocation,
  replacement: Placement,
  rescheduled: Change,
  { terrain, isObsolete }: Situation,
): Change[] {
  const { Migrate, MigrateDisablePlacement } = holder.DesiredTransition ?? {};
  if (Migrate) return [stop(holder, 'migrated'), ...(MigrateDisablePlacement ? [] : [replacement])];
  // Its node is back, and about to say how it is.
  if (!terrain.isSilent(holder.NodeID)) return [keep(holder)];
  if (replacement.job.Version !== holder.Job.Version && isObsolete(holder))
    return [{ ...replacement, stopsPrevious: 'updated' }];
  if (!groupOf(holder).Disconnect?.Replace) return [keep(holder)];
  return [rescheduled.kind === 'place' ? { ...rescheduled, stopsPrevious: undefined } : rescheduled];
}
