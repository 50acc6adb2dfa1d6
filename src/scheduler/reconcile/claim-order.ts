import { type Allocation, allocationIndex, groupOf } from '../../model/allocations/allocation.ts';
import { claimRequests, claimRequestsOf, conflictBetween } from '../../model/volumes/csi-claim.ts';
import type { Change } from './changes.ts';

/**
 * Whether a placement must come after the replacement of `outdated`, whose claims keep it out. It is so when one update
 * both shares a volume that had a single writer and raises the count.
 */
export function awaitsClaimsOf(outdated: readonly Allocation[], change: Change, groupName: string): boolean {
  if (change.kind !== 'place' || change.isCanary || outdated.length === 0) return false;
  const group = groupOf({ Job: change.job, TaskGroup: groupName });
  if (!group.Volumes) return false;
  return claimRequests(group, allocationIndex({ Name: change.name })).some((request) =>
    outdated.some((holder) =>
      claimRequestsOf(holder).some((held) => held.VolumeID === request.VolumeID && conflictBetween(request, held)),
    ),
  );
}
