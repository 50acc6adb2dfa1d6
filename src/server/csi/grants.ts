import { UserError } from '../../base/errors.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Grant } from '../../model/volumes/csi-calls.ts';
import { type CsiClaim, claimedVolumeKey, claimKey, claimRequestsOf, usageOf } from '../../model/volumes/csi-claim.ts';
import { isFolder } from '../../model/volumes/csi-volume.ts';
import type { StoredCsiVolume } from '../../state/tables.ts';
import type { Server } from '../server.ts';
import { mountOptionsOf, storedAt } from './secrets.ts';

/** An allocation is held back until its claims are settled, so this has only to read them. */
export const grantsFor = (server: Server, allocation: Allocation): Grant[] =>
  claimRequestsOf(allocation).flatMap(({ VolumeID }) => {
    const claim = server.state.csiClaims.get(claimKey({ AllocID: allocation.ID, VolumeID }));
    const volume = claim && server.state.csiVolumes.get(claimedVolumeKey(claim));
    if (volume && claim.Stage === 'granted') return isFolder(volume) ? [] : grantOf(server, allocation, volume, claim);
    const reason = claim?.Stage === 'refused' ? claim.Failure?.Message : 'the allocation has no claim on it';
    throw new UserError(`volume "${VolumeID}" cannot be attached: ${reason}`, { code: 'failed' });
  });

export function grantOf(server: Server, allocation: Allocation, volume: StoredCsiVolume, claim: CsiClaim): Grant {
  const { VolumeID, ReadOnly, PublishContext } = claim;
  const request = claimRequestsOf(allocation).find((each) => each.VolumeID === VolumeID);
  const Usage = usageOf(claim, request?.MountOptions ?? null, mountOptionsOf(server, volume));
  return { ...storedAt(server, volume), VolumeID, PluginID: volume.PluginID, Usage, ReadOnly, PublishContext };
}
