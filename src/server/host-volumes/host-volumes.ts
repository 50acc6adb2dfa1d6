import { sortBy } from '../../base/collections.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { acceptsWork, type Node } from '../../model/nodes/node.ts';
import { ALL_NODES_POOL } from '../../model/nodes/node-pool.ts';
import { withSupplies } from '../../model/nodes/site.ts';
import { ALL_NAMESPACES, shortId, UNSTORED } from '../../model/record.ts';
import type { CsiVolumeKey } from '../../model/volumes/csi-volume.ts';
import {
  DEFAULT_CAPABILITY,
  type HostVolume,
  type HostVolumeSpec,
  volumeNamed,
  volumeRequestsOf,
} from '../../model/volumes/host-volume.ts';
import { matcherFor } from '../../scheduler/placement/constraints.ts';
import type { State } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import { found, nodeById } from '../lookups.ts';
import { assertNamespaceExists, commandFor } from '../namespace-lookups.ts';
import { putNode } from '../nodes/nodes.ts';
import type { Server } from '../server.ts';
import { nodeSuppliesOf } from '../supplies.ts';
import type { Transaction } from '../transaction.ts';
import { withDynamicVolumes } from './node-volumes.ts';
import { assertCreatable, assertRegistrable, type FolderRights, folderRightsOf } from './rules.ts';

/** All that the server needs of the machine's disk, which the local nodes share. */
export interface VolumeFolders {
  /** Makes a volume's folder, or sets the rights of the one that it has. Gives the path. */
  make(volumeId: string, rights: FolderRights): Promise<string>;
  remove(volumeId: string): Promise<void>;
  removeCsi(key: CsiVolumeKey): Promise<void>;
  /** Rejects unless there is something at the path. */
  verify(path: string): Promise<void>;
}

export const hostVolumeById = (state: State, id: string): HostVolume => found('volume', state.hostVolumes.get(id));

/** The folder comes before the record, so that no job is ever placed on a volume that is not there. */
export async function createHostVolume(
  server: Server,
  folders: VolumeFolders,
  spec: HostVolumeSpec,
): Promise<HostVolume> {
  const before = spec.ID ? hostVolumeById(server.state, spec.ID) : undefined;
  assertCreatable(spec, before);
  // The write asks again, but by then the folder has its new rights.
  if (before) nodeForChange(server.state, before);
  const id = spec.ID || server.options.newId();
  try {
    const HostPath = await folders
      .make(id, folderRightsOf(spec.Parameters ?? {}))
      .catch(refuse(`Cannot make the folder of volume "${spec.Name}".`));
    return await server.write('HostVolumeRegistered', (tx) =>
      putVolume(tx, id, { ...spec, HostPath, CapacityBytes: 0 }),
    );
  } catch (error) {
    if (!before) await folders.remove(id);
    throw error;
  }
}

export async function registerHostVolume(
  server: Server,
  folders: VolumeFolders,
  spec: HostVolumeSpec,
): Promise<HostVolume> {
  assertRegistrable(spec, spec.ID ? hostVolumeById(server.state, spec.ID) : undefined);
  await folders.verify(spec.HostPath).catch(refuse(`Cannot use the host_path of volume "${spec.Name}".`));
  return server.write('HostVolumeRegistered', (tx) => putVolume(tx, spec.ID || tx.newId(), spec));
}

const refuse =
  (message: string) =>
  (cause: unknown): never => {
    throw new UserError(message, { code: 'invalid', why: messageOf(cause), cause });
  };

function putVolume(tx: Transaction, ID: string, spec: HostVolumeSpec): HostVolume {
  assertNamespaceExists(tx, spec.Namespace, `Volume "${spec.Name}"`);
  const before = spec.ID ? hostVolumeById(tx, spec.ID) : undefined;
  const node = before ? nodeForChange(tx, before) : chooseNode(tx, spec);
  const volume = tx.hostVolumes.put({
    ...UNSTORED,
    ...spec,
    ID,
    NodeID: node.ID,
    NodePool: node.NodePool,
    RequestedCapabilities: spec.RequestedCapabilities?.length ? spec.RequestedCapabilities : [DEFAULT_CAPABILITY],
    State: 'ready',
    CreateTime: before?.CreateTime ?? tx.now,
    ModifyTime: tx.now,
  });
  putNode(tx, withDynamicVolumes(tx, node));
  return volume;
}

/** Throws if the volume cannot be changed now. */
function nodeForChange(state: State, volume: HostVolume): Node {
  assertUnused(state, volume, 'change');
  const node = state.nodes.get(volume.NodeID);
  if (node) return node;
  throw new UserError(`Volume "${volume.Name}" cannot change, since its node is gone.`, {
    code: 'conflict',
    next: `Its data is still in ${volume.HostPath}, from where it can be copied to a new volume.`,
  });
}

/** The first by name that has nothing against it. One that is asked for need not be taking work. */
function chooseNode(state: State, { Name, NodeID, NodePool, Constraints }: HostVolumeSpec): Node {
  const objectionOf = (node: Node): string | undefined => {
    if (volumeNamed(node, Name)) return 'has a volume of that name';
    if (NodePool && NodePool !== ALL_NODES_POOL && NodePool !== node.NodePool) return `is not in pool ${NodePool}`;
    if (!NodeID && !acceptsWork(node)) return 'takes no work';
    const unmet = Constraints?.find((constraint) => !matcherFor(constraint)(node));
    return unmet && `fails the constraint ${unmet.LTarget} ${unmet.Operand} ${unmet.RTarget}`;
  };
  const nodes = NodeID ? [nodeById(state, NodeID)] : sortBy(state.nodes.find(), (node) => node.Name);
  const chosen = nodes.find((node) => !objectionOf(node));
  if (chosen) return chosen;
  throw new UserError(`No node can take volume "${Name}".`, {
    code: 'conflict',
    why: nodes.map((node) => `${node.Name} ${objectionOf(node)}.`).join('\n'),
    next: `List the volumes with: ${commandFor(state, { Namespace: ALL_NAMESPACES }, 'volume status')}`,
  });
}

/** Those that have not ended: one that was told to stop may still write. */
export const usersOf = (state: State, { NodeID, Name }: HostVolume): Allocation[] =>
  state.allocations
    .find({ node: NodeID, ended: false })
    .map((stored) => withJob(state, stored))
    .filter((allocation) => volumeRequestsOf(allocation).some(({ Source }) => Source === Name));

const assertUnused = (state: State, volume: HostVolume, verb: string): void =>
  assertNoUsers(state, volume.Name, usersOf(state, volume), verb);

export function assertNoUsers(state: State, name: string, users: readonly Allocation[], verb: string): void {
  if (!users[0]) return;
  throw new UserError(`Volume "${name}" is in use, so it cannot ${verb}.`, {
    code: 'conflict',
    why: `It is used by ${users.map(({ Name, ID }) => `${Name} (${shortId(ID)})`).join(', ')}.`,
    next: `Stop what uses it first: ${commandFor(state, users[0], 'job stop', users[0].JobID)}`,
  });
}

/** A folder that was created goes too, once nothing can be placed on it. Gives the index of the write. */
export async function deleteHostVolume(server: Server, folders: VolumeFolders, id: string): Promise<number> {
  const { volume, index } = await server.write('HostVolumeDeleted', (tx) => {
    const volume = hostVolumeById(tx, id);
    assertUnused(tx, volume, 'be deleted');
    tx.hostVolumes.delete(volume);
    for (const claim of tx.volumeClaims.find({ volume: id })) tx.volumeClaims.delete(claim);
    const node = tx.nodes.get(volume.NodeID);
    if (node) tx.nodes.put(withSupplies(withDynamicVolumes(tx, node), nodeSuppliesOf(server, tx)));
    return { volume, index: tx.index };
  });
  if (!volume.PluginID) return index;
  await folders.remove(id).catch(filesAreLeft(volume.Name, volume.HostPath));
  return index;
}

export const filesAreLeft =
  (name: string, path: string) =>
  (cause: unknown): never => {
    throw new UserError(`Volume "${name}" is deleted, but files are left in ${path}.`, {
      code: 'failed',
      why: messageOf(cause),
      next: 'A container may have left files there that belong to root. Remove the folder as root.',
      cause,
    });
  };
