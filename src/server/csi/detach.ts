// What an operator can do about claims.

import { UserError } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { shortId } from '../../model/record.ts';
import { CsiError } from '../../model/volumes/csi-calls.ts';
import { type CsiClaim, isBeingFreed } from '../../model/volumes/csi-claim.ts';
import { describeProgress, withoutFailure } from '../../model/volumes/csi-claim-steps.ts';
import { type CsiVolumeKey, csiVolumeKey, isFolder } from '../../model/volumes/csi-volume.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { assertNoUsers } from '../host-volumes/host-volumes.ts';
import { found, nodeById } from '../lookups.ts';
import { commandFor } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';
import { attachmentPointOf, unpublish } from './claim-calls.ts';
import { claimsOn } from './claims.ts';

/** How long a request waits for a claim to be freed. The loop goes on regardless. */
const PATIENCE: Nanos = 30 * SECOND;

/**
 * Frees at once, whatever their back-off, the claims that ended allocations have on a node. If it has none, the
 * controller is asked all the same: a forced deregistration may have left the volume attached.
 */
export async function detachCsiVolume(
  server: Server,
  key: CsiVolumeKey,
  nodeId: string,
  signal: AbortSignal,
): Promise<void> {
  const claimsThere = (): CsiClaim[] => claimsOn(server.state, key).filter(({ NodeID }) => NodeID === nodeId);
  const { volume, hadClaims } = await server.write('CSIVolumeClaim', (tx) => {
    const volume = found('volume', tx.csiVolumes.get(csiVolumeKey(key)));
    const claims = claimsThere();
    assertNoHolders(tx, key, claims, 'be detached');
    for (const claim of claims) if (claim.Failure) tx.csiClaims.put(withoutFailure(claim));
    return { volume, hadClaims: claims.length > 0 };
  });
  if (!hadClaims) return detachUnclaimed(server, volume, nodeId, signal);
  await untilFreed(server, claimsThere, signal);
  const left = claimsThere().filter(isBeingFreed);
  if (left.length === 0) return;
  throw new UserError(`Volume "${key.ID}" is not detached yet.`, {
    code: 'unavailable',
    why: progressOf(left),
    next: 'That is retried until it works.',
  });
}

async function detachUnclaimed(
  server: Server,
  volume: StoredCsiVolume,
  nodeId: string,
  signal: AbortSignal,
): Promise<void> {
  const { Name } = nodeById(server.state, nodeId);
  if (isFolder(volume)) return;
  try {
    await server.volumeCalls.take(csiVolumeKey(volume), async () => {
      const point = attachmentPointOf(server, volume, nodeId);
      const isClaimed = claimsOn(server.state, volume).some(({ ExternalNodeID }) => ExternalNodeID === point);
      if (point && !isClaimed) await unpublish(server, volume, point, signal);
    });
  } catch (cause) {
    if (!(cause instanceof CsiError)) throw cause;
    const code = cause.mayPass ? 'unavailable' : 'failed';
    throw new UserError(`Cannot detach volume "${volume.ID}" from ${Name}.`, { code, why: cause.message, cause });
  }
}

/** Lets the claims of allocations that have just ended go, so that a volume can be removed right after `job stop`. */
export const claimsSettled = (server: Server, key: CsiVolumeKey, signal: AbortSignal): Promise<void> =>
  untilFreed(server, () => claimsOn(server.state, key), signal);

/** Resolves once none of the claims is being freed without trouble, or patience runs out. */
async function untilFreed(server: Server, claims: () => CsiClaim[], signal: AbortSignal): Promise<void> {
  const { clock } = server.options;
  const late = new AbortController();
  const cancel = clock.after(PATIENCE, () => late.abort());
  const isSettled = (): boolean => claims().every((claim) => !isBeingFreed(claim) || claim.Failure !== undefined);
  await server.until([server.state.csiClaims], isSettled, AbortSignal.any([signal, late.signal]));
  cancel();
}

/** `verb` completes "so it cannot". */
export function assertUnclaimed(state: State, key: CsiVolumeKey, verb: string): void {
  const claims = claimsOn(state, key);
  assertNoHolders(state, key, claims, verb);
  if (claims.length === 0) return;
  throw new UserError(`Volume "${key.ID}" is still being unpublished, so it cannot ${verb}.`, {
    code: 'conflict',
    why: progressOf(claims),
    next: `To forget it as it is, attached or not: ${commandFor(state, key, 'volume deregister', ['-force'], key.ID)}`,
  });
}

/** For `deregister -force`. Nothing is asked of the plugin, so the volume may stay attached. */
export function dropClaims(tx: Transaction, key: CsiVolumeKey): void {
  const claims = claimsOn(tx, key);
  assertNoHolders(tx, key, claims, 'be removed');
  for (const claim of claims) tx.csiClaims.delete(claim);
}

function assertNoHolders(state: State, { ID }: CsiVolumeKey, claims: readonly CsiClaim[], verb: string): void {
  const holders = claims.flatMap((claim) => (isBeingFreed(claim) ? [] : (state.allocations.get(claim.AllocID) ?? [])));
  assertNoUsers(
    state,
    ID,
    holders.map((stored) => withJob(state, stored)),
    verb,
  );
}

const progressOf = (claims: readonly CsiClaim[]): string =>
  claims.map((claim) => `After allocation ${shortId(claim.AllocID)}, ${describeProgress(claim)}.`).join('\n');
