import { isLive } from '../../model/allocations/allocation.ts';
import { isStranded, isStuck } from '../../model/allocations/stuck.ts';
import { isCanary } from '../health.ts';
import type { Change, GroupChanges, Placement } from './changes.ts';
import { reschedule } from './mend.ts';
import type { Situation } from './situation.ts';

/** `count` means working copies, so a slot is not left to one that is stuck, or that cannot start where it is. */
export const pastTheStuck = (group: GroupChanges, situation: Situation): GroupChanges => ({
  ...group,
  changes: group.changes.map((change) => revised(change, situation)),
});

function revised(change: Change, situation: Situation): Change {
  if (change.kind !== 'keep' && change.kind !== 'update') return change;
  const { allocation } = change;
  const isHeldUp = isStuck(allocation) || isStranded(allocation) || situation.terrain.hangs(allocation);
  if (!isLive(allocation) || !isHeldUp) return change;
  const replacement: Placement = {
    kind: 'place',
    job: change.kind === 'update' ? situation.job : allocation.Job,
    name: allocation.Name,
    previous: allocation,
    isCanary: isCanary(allocation),
  };
  // Nobody asked it to stop, so it has failed, and cannot finish failing.
  if (isStuck(allocation)) return reschedule(allocation, replacement, situation);
  // A move is no attempt, and forgives none.
  return { ...replacement, stopsPrevious: 'stranded', tracker: allocation.RescheduleTracker };
}
