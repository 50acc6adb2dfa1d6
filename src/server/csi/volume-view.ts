// Whatever leaves the server of a CSI volume is made here: for routes, their filters, and the event stream.

import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import { stubOf } from '../../model/allocations/allocation-stub.ts';
import type { CsiClaim } from '../../model/volumes/csi-claim.ts';
import type { CsiPlugin } from '../../model/volumes/csi-plugin.ts';
import {
  type CsiVolume,
  type CsiVolumeInUse,
  type CsiVolumeStanding,
  FOLDER_PLUGIN,
  isFolder,
  REDACTED,
} from '../../model/volumes/csi-volume.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import type { Server } from '../server.ts';
import { claimsOn } from './claims.ts';
import { findCsiPlugin } from './plugins.ts';
import { folderOf, usersOfCsiVolume } from './volumes.ts';

/** What must stay hidden is never in the record but under `Sealed`, so any other field shows with no more code. */
export function shownVolume(server: Server, { Sealed: _, ...volume }: StoredCsiVolume): CsiVolumeInUse {
  const { state } = server;
  const claims = claimsOn(state, volume);
  const plugin = isFolder(volume) ? undefined : findCsiPlugin(state, volume.PluginID);
  const { MountOptions } = volume;
  return {
    ...volume,
    ...standingOf(volume, plugin, claims),
    ...(isFolder(volume) && { ExternalID: folderOf(server, volume) }),
    ProviderVersion: plugin?.Version ?? '',
    Secrets: null,
    MountOptions: MountOptions && {
      FSType: MountOptions.FSType,
      MountFlags: MountOptions.HasFlags ? [REDACTED] : null,
    },
    Allocations: allocationsOf(state, volume, claims).map(stubOf),
    // A controller may hand its nodes credentials in the context.
    Claims: claims.map(({ PublishContext: _, ...claim }) => claim),
  };
}

function allocationsOf(state: State, volume: CsiVolume, claims: readonly CsiClaim[]): Allocation[] {
  const holders = claims.flatMap(({ AllocID }) => state.allocations.get(AllocID) ?? []);
  return [...holders.filter(hasEnded).map((stored) => withJob(state, stored)), ...usersOfCsiVolume(state, volume)];
}

function standingOf(volume: CsiVolume, plugin: CsiPlugin | undefined, claims: readonly CsiClaim[]): CsiVolumeStanding {
  const { ControllerRequired = false, ControllersHealthy = 0, NodesHealthy = 0 } = plugin ?? {};
  const isServed = isFolder(volume) || (NodesHealthy > 0 && (!ControllerRequired || ControllersHealthy > 0));
  return {
    Schedulable: isServed && !volume.Deleting,
    Provider: isFolder(volume) ? FOLDER_PLUGIN : (plugin?.Provider ?? ''),
    ControllerRequired,
    ControllersHealthy,
    ControllersExpected: plugin?.ControllersExpected ?? 0,
    NodesHealthy,
    NodesExpected: plugin?.NodesExpected ?? 0,
    AccessMode: claims[0]?.AccessMode ?? '',
    AttachmentMode: claims[0]?.AttachmentMode ?? '',
    CurrentReaders: claims.filter(({ ReadOnly }) => ReadOnly).length,
    CurrentWriters: claims.filter(({ ReadOnly }) => !ReadOnly).length,
  };
}
