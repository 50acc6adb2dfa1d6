// Whether an allocation that is otherwise free to start gets its CSI volumes.

import { type Allocation, type AllocationRecord, isUnknown } from '../model/allocations/allocation.ts';
import { isStuck, type Wait } from '../model/allocations/stuck.ts';
import { UNSTORED } from '../model/record.ts';
import { type ClaimRequest, type CsiClaim, claimRequestsOf, refusalOf, useBeside } from '../model/volumes/csi-claim.ts';
import { describeProgress } from '../model/volumes/csi-claim-steps.ts';
import { type CsiVolume, isFolder } from '../model/volumes/csi-volume.ts';

/** Volumes are named by their ids in the allocation's namespace. */
export interface ClaimView {
  volume(id: string): CsiVolume | undefined;
  /** The oldest first. */
  claimsOn(volumeId: string): readonly CsiClaim[];
  allocation(id: string): AllocationRecord | undefined;
}

export interface Claiming {
  /** New ones, to be stored. */
  readonly claims: readonly CsiClaim[];
  /** Undefined if it may start. */
  readonly wait: Wait | undefined;
}

/** It takes all of its volumes or none, so that no two allocations can wait for each other. */
export function claimingOf(allocation: Allocation, view: ClaimView): Claiming {
  const held: CsiClaim[] = [];
  const claims: CsiClaim[] = [];
  for (const request of claimRequestsOf(allocation)) {
    const { VolumeID: Volume, AccessMode, AttachmentMode } = request;
    const volume = view.volume(Volume);
    if (!volume) return waiting({ For: 'storage', Volume, Reason: 'it is not registered' });
    if (volume.Deleting) return waiting({ For: 'storage', Volume, Reason: 'it is being deleted' });
    const holders = view.claimsOn(Volume);
    const own = holders.find(({ AllocID }) => AllocID === allocation.ID);
    const refusal = own ? undefined : refusalOf(request, volume, holders);
    if (refusal?.kind === 'capability')
      return waiting({ For: 'storage', Volume, Reason: `it does not offer ${AccessMode} with ${AttachmentMode}` });
    if (refusal) return waiting(waitForHolder(refusal.holder, view.allocation(refusal.holder.AllocID)));
    if (own) held.push(own);
    else claims.push(newClaim(allocation, request, volume, holders));
  }
  const unready = [...held, ...claims].find(({ Stage }) => Stage === 'attaching');
  const Reason = unready && describeProgress(unready);
  return { claims, wait: Reason ? { For: 'storage', Volume: unready.VolumeID, Reason } : undefined };
}

const waiting = (wait: Wait): Claiming => ({ claims: [], wait });

function waitForHolder(claim: CsiClaim, holder: AllocationRecord | undefined): Wait {
  const { VolumeID, AllocID, NodeName, AccessMode, AttachmentMode } = claim;
  const Reason =
    holder && isUnknown(holder)
      ? `it may still be in use on ${NodeName}, which is disconnected`
      : (describeProgress(claim) ?? `it is in use on ${NodeName}, as ${AccessMode} with ${AttachmentMode}`);
  return { For: 'claim', Volume: VolumeID, AllocID, IsStuck: holder !== undefined && isStuck(holder), Reason };
}

const newClaim = (
  { ID, Namespace, NodeID, NodeName }: Allocation,
  request: ClaimRequest,
  volume: CsiVolume,
  holders: readonly CsiClaim[],
): CsiClaim => ({
  ...UNSTORED,
  ...useBeside(request, holders),
  Namespace,
  VolumeID: volume.ID,
  AllocID: ID,
  NodeID,
  NodeName,
  Stage: isFolder(volume) ? 'granted' : 'attaching',
  ExternalNodeID: '',
  PublishContext: null,
});
