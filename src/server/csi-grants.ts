import { UserError } from '../base/errors.ts';
import type { Allocation } from '../model/allocation.ts';
import type { Grant } from '../model/csi-calls.ts';
import { type CsiClaim, claimedVolumeKey, claimKey, claimRequestsOf, usageOf } from '../model/csi-claim.ts';
import { isFolder } from '../model/csi-volume.ts';
import type { StoredCsiVolume } from '../state/tables.ts';
import { mountOptionsOf, storedAt } from './csi-secrets.ts';
import type { Server } from './server.ts';

/** An allocation is held back until its claims are settled, so this has only to read them. */
export const grantsFor = (server: Server, allocation: Allocation): Grant[] =>
  claimRequestsOf(allocation).flatMap(({ VolumeID, AccessMode, AttachmentMode }) => {
    const volume = server.state.csiVolumes.get(claimedVolumeKey({ ...allocation, VolumeID }));
    const claim = server.state.csiClaims.get(claimKey({ AllocID: allocation.ID, VolumeID }));
    if (volume && claim?.Stage === 'granted') return isFolder(volume) ? [] : grantOf(server, allocation, volume, claim);
    const unclaimed = volume ? `It does not offer ${AccessMode} with ${AttachmentMode}.` : 'It is not registered.';
    throw new UserError(`Cannot claim volume "${VolumeID}".`, {
      code: 'failed',
      why: claim ? (claim.Failure?.Message ?? `Its claim is ${claim.Stage}.`) : unclaimed,
    });
  });

export function grantOf(server: Server, allocation: Allocation, volume: StoredCsiVolume, claim: CsiClaim): Grant {
  const { VolumeID, ReadOnly, PublishContext } = claim;
  const request = claimRequestsOf(allocation).find((each) => each.VolumeID === VolumeID);
  const Usage = usageOf(claim, request?.MountOptions ?? null, mountOptionsOf(server, volume));
  return { ...storedAt(server, volume), VolumeID, PluginID: volume.PluginID, Usage, ReadOnly, PublishContext };
}
