// What follows for claims from other writes. Whatever takes a call is left to loops/csi-claims.ts.

import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import type { Wait } from '../../model/allocations/stuck.ts';
import { type CsiClaim, claimedVolumeKey } from '../../model/volumes/csi-claim.ts';
import { afterAllocation, BUSY_STAGES } from '../../model/volumes/csi-claim-steps.ts';
import { type CsiVolumeKey, csiVolumeKey, isFolder } from '../../model/volumes/csi-volume.ts';
import { claimingOf } from '../../scheduler/claiming.ts';
import type { State } from '../../state/tables.ts';
import type { Transaction } from '../transaction.ts';

/** The oldest first. */
export const claimsOn = (state: State, volume: CsiVolumeKey): CsiClaim[] =>
  state.csiClaims.find({ volume: csiVolumeKey(volume) }, { by: ['create_index'] });

export const busyClaims = (state: State): CsiClaim[] => BUSY_STAGES.flatMap((stage) => state.csiClaims.find({ stage }));

/** Stores the claims that the allocation may take, and gives what it has still to wait for. */
export function takeClaims(tx: Transaction, allocation: Allocation): Wait | undefined {
  const { Namespace } = allocation;
  const { claims, wait } = claimingOf(allocation, {
    volume: (ID) => tx.csiVolumes.get(csiVolumeKey({ Namespace, ID })),
    claimsOn: (ID) => claimsOn(tx, { Namespace, ID }),
    allocation: (id) => tx.allocations.get(id),
  });
  for (const claim of claims) tx.csiClaims.put(claim);
  return wait;
}

/** Without a `next`, the claim is free. */
export function replaceClaim(tx: Transaction, claim: CsiClaim, next: CsiClaim | undefined): void {
  if (!next) tx.csiClaims.delete(claim);
  else if (next !== claim) tx.csiClaims.put(next);
}

export function settleCsiClaims(tx: Transaction): void {
  for (const { before, after } of tx.changes.in(tx.allocations)) {
    if (!before || hasEnded(before) || (after && !hasEnded(after))) continue;
    for (const claim of tx.csiClaims.find({ allocation: before.ID })) {
      const volume = tx.csiVolumes.get(claimedVolumeKey(claim));
      replaceClaim(tx, claim, afterAllocation(claim, after ?? before, volume !== undefined && isFolder(volume)));
    }
  }
  if (tx.changes.touches(tx.nodes)) cutBackOffsShort(tx);
}

/** A plugin may have come back, or the node that would not unmount may have gone. */
function cutBackOffsShort(tx: Transaction): void {
  for (const claim of busyClaims(tx)) {
    const { Failure } = claim;
    if (Failure && Failure.RetryAt > tx.now) tx.csiClaims.put({ ...claim, Failure: { ...Failure, RetryAt: tx.now } });
  }
}
