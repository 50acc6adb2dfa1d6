import { groupBy } from '../base/collections.ts';
import type { Job } from '../jobspec/types.ts';
import { type Allocation, hasEnded } from '../model/allocations/allocation.ts';
import { hasStarted, keepsDisk } from '../model/allocations/inheritance.ts';
import { isOpen } from '../model/scheduling/evaluation.ts';
import type { History } from './garbage.ts';
import { hasDoneItsWork, holdsSlot } from './reconcile/situation.ts';

/** Whether a sticky or migrating replacement, placed or still to be, has yet to take over an allocation's data. */
export function awaitedDisksIn({ job, allocations, evaluations }: History): (allocation: Allocation) => boolean {
  const replacements = groupBy(allocations, ({ PreviousAllocation }) => PreviousAllocation);
  const hasWorkWaiting = evaluations.some(isOpen);

  const awaitsPlacement = (allocation: Allocation): boolean => {
    if (!job || job.Stop || allocation.NextAllocation || !takesOverData(job, allocation)) return false;
    return !hasDoneItsWork(allocation, job) && (hasWorkWaiting || holdsSlot(allocation, job));
  };

  return (allocation) => {
    // A replacement that ended before any task began may have taken nothing, so the data waits for the one after it.
    const line = [allocation];
    for (const member of line) {
      const next = replacements.get(member.ID);
      if (!next && awaitsPlacement(member)) return true;
      for (const heir of next ?? []) {
        if (hasStarted(heir) || !keepsDisk(heir)) continue;
        if (!hasEnded(heir)) return true;
        line.push(heir);
      }
    }
    return false;
  };
}

export function takesOverData({ TaskGroups }: Job, { TaskGroup }: Pick<Allocation, 'TaskGroup'>): boolean {
  const disk = TaskGroups.find(({ Name }) => Name === TaskGroup)?.EphemeralDisk;
  return Boolean(disk?.Sticky || disk?.Migrate);
}
