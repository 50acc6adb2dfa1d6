// How a claim moves from stage to stage. Undefined, where a claim is given back, means that it is free.

import { type Nanos, SECOND } from '../../base/time.ts';
import { type AllocationRecord, hasEnded } from '../allocations/allocation.ts';
import { type ClaimFailure, type ClaimStage, type CsiClaim, isBeingFreed } from './csi-claim.ts';

const FIRST_RETRY_DELAY: Nanos = SECOND;
const LONGEST_RETRY_DELAY: Nanos = 30 * SECOND;

/** Those at which somebody has to be called. */
export const BUSY_STAGES: readonly ClaimStage[] = ['attaching', 'unmounting', 'detaching'];

export const withoutFailure = ({ Failure: _, ...claim }: CsiClaim): CsiClaim => claim;

export const atStage = (claim: CsiClaim, Stage: ClaimStage): CsiClaim => ({ ...withoutFailure(claim), Stage });

const pauseAfter = (failures: number): Nanos => Math.min(FIRST_RETRY_DELAY * 2 ** (failures - 1), LONGEST_RETRY_DELAY);

export function afterFailure(claim: CsiClaim, Message: string, now: Nanos): CsiClaim {
  const Count = (claim.Failure?.Count ?? 0) + 1;
  return { ...claim, Failure: { Message, Count, RetryAt: now + pauseAfter(Count) } };
}

/** No more than the whole pause, however far the clock has been set back. */
export const pauseLeft = ({ Count, RetryAt }: ClaimFailure, now: Nanos): Nanos =>
  Math.min(RetryAt - now, pauseAfter(Count));

export const afterUnmounting = (claim: CsiClaim): CsiClaim | undefined =>
  claim.ExternalNodeID ? atStage(claim, 'detaching') : undefined;

/** `last` is the allocation as it was last stored. One that is `lost` was given up on, and may still run. */
export function afterAllocation(claim: CsiClaim, last: AllocationRecord, isFolder: boolean): CsiClaim | undefined {
  if (isBeingFreed(claim)) return claim;
  const neverMounted = claim.Stage !== 'granted' || last.Waiting !== undefined;
  const isKnownToHaveEnded = hasEnded(last) && last.ClientStatus !== 'lost';
  return neverMounted || (isFolder && isKnownToHaveEnded) ? afterUnmounting(claim) : atStage(claim, 'unmounting');
}

/** The other claims that the controller serves with the same attachment. Each of them would undo it in its turn. */
export const sharersOf = (claim: CsiClaim, claims: readonly CsiClaim[]): CsiClaim[] =>
  claims.filter(({ AllocID, ExternalNodeID }) => AllocID !== claim.AllocID && ExternalNodeID === claim.ExternalNodeID);

/** One that is `detaching` may have had its attachment undone already. */
export const isAttached = ({ Stage, PublishContext }: CsiClaim): boolean =>
  PublishContext !== null && Stage !== 'detaching';

/** What has yet to happen to it, and why that last failed. Undefined if nothing has to. */
export function describeProgress({ Stage, NodeName, Failure }: Omit<CsiClaim, 'PublishContext'>): string | undefined {
  const pending: Partial<Record<ClaimStage, string>> = {
    attaching: `it has yet to be attached to ${NodeName}`,
    unmounting: `${NodeName} has yet to unmount it`,
    detaching: `it has yet to be detached from ${NodeName}`,
  };
  return pending[Stage] && `${pending[Stage]}${Failure ? ` (${Failure.Message})` : ''}`;
}
