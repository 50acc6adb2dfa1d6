import type { Allocation } from '../../model/allocations/allocation.ts';
import { csiFolderOf } from '../../model/nodes/site.ts';
import { UNSTORED } from '../../model/record.ts';
import {
  type CsiVolume,
  type CsiVolumeKey,
  csiRequestsOf,
  csiVolumeKey,
  FOLDER_PLUGIN,
  isFolder,
} from '../../model/volumes/csi-volume.ts';
import type { NodeVolume } from '../../model/volumes/host-volume.ts';
import type { State, StoredCsiVolume } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { found } from '../lookups.ts';
import { assertNamespaceExists } from '../namespace-lookups.ts';
import type { Server } from '../server.ts';
import type { Transaction } from '../transaction.ts';

export const csiVolumeByKey = (state: State, key: CsiVolumeKey): StoredCsiVolume =>
  found('volume', state.csiVolumes.get(csiVolumeKey(key)));

/** The folder itself is made when a task first needs it. */
export function ensureFolderVolume(tx: Transaction, { Namespace, ID }: CsiVolumeKey): void {
  assertNamespaceExists(tx, Namespace, `Volume "${ID}"`);
  if (tx.csiVolumes.get(csiVolumeKey({ Namespace, ID }))) return;
  tx.csiVolumes.put({
    ...UNSTORED,
    ID,
    Name: ID,
    Namespace,
    ExternalID: '',
    PluginID: FOLDER_PLUGIN,
    Capacity: 0,
    RequestedCapacityMin: 0,
    RequestedCapacityMax: 0,
    RequestedCapabilities: null,
    RequestedTopologies: null,
    Topologies: null,
    MountOptions: null,
    SnapshotID: '',
    CloneID: '',
    Sealed: null,
    Parameters: null,
    Context: null,
    CreateTime: tx.now,
    ModifyTime: tx.now,
  });
}

/** A path is not stored, so that a copy of the home never touches the data of the original. */
export const folderOf = ({ options }: Server, volume: CsiVolumeKey): string =>
  csiFolderOf(options.volumesFolder, volume);

/** The folders among the allocation's volumes, as its node is to mount them. A plugin's come as grants. */
export const csiFoldersFor = (server: Server, allocation: Allocation): NodeVolume[] =>
  csiRequestsOf(allocation).flatMap(({ Source }): NodeVolume | [] => {
    const volume = server.state.csiVolumes.get(csiVolumeKey({ Namespace: allocation.Namespace, ID: Source }));
    if (!volume || !isFolder(volume)) return [];
    return { ID: '', Name: Source, Path: folderOf(server, volume), ReadOnly: false, Supplied: true };
  });

/** Those that have not ended: one that was told to stop may still write. */
export const usersOfCsiVolume = (state: State, { Namespace, ID }: CsiVolumeKey): Allocation[] =>
  state.allocations
    .find({ namespace: Namespace, ended: false })
    .map((stored) => withJob(state, stored))
    .filter((allocation) => csiRequestsOf(allocation).some(({ Source }) => Source === ID));

/** Another record of the same storage, in any namespace. */
export const aliasOf = (
  state: State,
  volume: CsiVolumeKey & Pick<CsiVolume, 'PluginID' | 'ExternalID'>,
): CsiVolume | undefined =>
  state.csiVolumes
    .find()
    .find(
      (other) =>
        other.PluginID === volume.PluginID &&
        other.ExternalID === volume.ExternalID &&
        csiVolumeKey(other) !== csiVolumeKey(volume),
    );
