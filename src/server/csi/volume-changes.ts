// What a second specification may do to a CSI volume that is registered.

import { isDeepStrictEqual } from 'node:util';
import { UserError } from '../../base/errors.ts';
import { type CsiVolumeSpec, isFolder, REDACTED } from '../../model/volumes/csi-volume.ts';
import { fixedSettingsChanged } from '../../model/volumes/csi-volume-rules.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { commandFor } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import { claimsOn } from './claims.ts';
import { assertUnclaimed } from './detach.ts';
import { confidentialOf, mountOptionsOf } from './secrets.ts';

const toDeregister = (state: State, volume: StoredCsiVolume): string =>
  commandFor(state, volume, 'volume deregister', volume.ID);

export const folderInTheWay = (state: State, folder: StoredCsiVolume): UserError =>
  new UserError(`Volume "${folder.ID}" is a plain folder that "cluster fit" supplied.`, {
    code: 'conflict',
    why: "Its files would not be in the plugin's volume.",
    next: `Forget it first, which keeps the folder and says where: ${toDeregister(state, folder)}`,
  });

export function assertSameVolume(state: State, before: StoredCsiVolume, spec: CsiVolumeSpec): void {
  const { ID, Capacity } = before;
  if (isFolder(before)) throw folderInTheWay(state, before);
  const changed = fixedSettingsChanged(before, spec);
  if (changed.length > 0) {
    throw new UserError(`Volume "${ID}" is registered already, and its ${changed.join(' and ')} cannot change.`, {
      code: 'conflict',
      next: `Give the file another id, or first forget the volume, which keeps its data: ${toDeregister(state, before)}`,
    });
  }
  // The size of one that was only registered is not known.
  if (Capacity === 0) return;
  // A plugin may have given less than it was asked for, and the same file asks for nothing new.
  if (spec.RequestedCapacityMin > Math.max(Capacity, before.RequestedCapacityMin)) {
    throw new UserError('Expanding a CSI volume is not supported by nomadish.', {
      code: 'unsupported',
      why: `Volume "${ID}" has ${Capacity} bytes, and capacity_min asks for ${spec.RequestedCapacityMin}.`,
    });
  }
  const isNewMax = spec.RequestedCapacityMax > 0 && spec.RequestedCapacityMax !== before.RequestedCapacityMax;
  if (isNewMax && spec.RequestedCapacityMax < Capacity)
    throw new UserError(`Volume "${ID}" has ${Capacity} bytes, and cannot shrink to its capacity_max.`, {
      code: 'conflict',
    });
}

/** The API never gives secrets or mount flags back, so a volume that is read and sent again keeps them. */
export function updated(server: Server, before: StoredCsiVolume, spec: CsiVolumeSpec): CsiVolumeSpec {
  const { Name, ExternalID, SnapshotID, CloneID, Parameters, RequestedTopologies } = before;
  const { MountOptions } = spec;
  return {
    ...spec,
    ...{ Name, ExternalID, SnapshotID, CloneID, Parameters, RequestedTopologies },
    RequestedCapacityMin: spec.RequestedCapacityMin || before.RequestedCapacityMin,
    RequestedCapacityMax: spec.RequestedCapacityMax || before.RequestedCapacityMax,
    Context: spec.Context ?? before.Context,
    Secrets: spec.Secrets ?? confidentialOf(server, before).Secrets,
    MountOptions: MountOptions?.MountFlags?.includes(REDACTED)
      ? { ...MountOptions, MountFlags: confidentialOf(server, before).MountFlags }
      : MountOptions,
  };
}

/** What is mounted must be unmounted on the terms that it was mounted on. */
export function assertSuitsClaims(server: Server, state: State, before: StoredCsiVolume, spec: CsiVolumeSpec): void {
  const claims = claimsOn(state, before);
  if (claims.length === 0) return;
  if (!isDeepStrictEqual(mountOptionsOf(server, before), spec.MountOptions))
    assertUnclaimed(state, before, 'change its mount_options');
  const stranded = claims.find(
    (claim) =>
      !spec.RequestedCapabilities?.some(
        ({ AccessMode, AttachmentMode }) => AccessMode === claim.AccessMode && AttachmentMode === claim.AttachmentMode,
      ),
  );
  if (stranded)
    assertUnclaimed(state, before, `lose the capability ${stranded.AccessMode} on ${stranded.AttachmentMode}`);
}
