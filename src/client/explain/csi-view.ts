// What the scheduler must know of CSI volumes. Nomad's routes show no claims, so they are worked out from allocations.

import type { Job } from '../../jobspec/types.ts';
import { type Allocation, type AllocationStub, hasEnded } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { claimRequestsOf } from '../../model/volumes/csi-claim.ts';
import { type CsiPluginInUse, pluginOn } from '../../model/volumes/csi-plugin.ts';
import {
  type CsiVolumeInUse,
  type CsiVolumeStub,
  csiVolumeBlocks,
  csiVolumeKey,
  isFolder,
} from '../../model/volumes/csi-volume.ts';
import type { CsiView, KnownClaim } from '../../scheduler/placement/csi-users.ts';
import { readAllocation } from '../allocations/details.ts';
import { type Api, EVERYWHERE, route } from '../api/api.ts';
import { readEach } from '../api/read-each.ts';
import { unless } from '../api/unless.ts';
import { listCsiVolumes, readCsiVolume } from '../volumes/volumes.ts';

export interface CsiRead extends CsiView {
  /** Those that use the volumes, and those of their plugins that may be starting. */
  readonly allocations: readonly Allocation[];
}

/** Reads the volumes that these jobs name, and those that share a node's limit with them. */
export async function readCsiView(api: Api, nodes: readonly Node[], jobs: readonly Job[]): Promise<CsiRead> {
  const blocks = jobs.flatMap(({ Namespace, TaskGroups }) =>
    TaskGroups.flatMap(csiVolumeBlocks).map(([, block]) => ({ Namespace, ...block })),
  );
  const isNamed = ({ Namespace, ID }: CsiVolumeStub): boolean =>
    blocks.some(
      (block) =>
        block.Namespace === Namespace && (block.PerAlloc ? ID.startsWith(`${block.Source}[`) : ID === block.Source),
    );
  // Each namespace is asked by name, since a list of all would silently leave out one that the token may not read.
  const namespaces = [...new Set(blocks.map(({ Namespace }) => Namespace))];
  const named = (await readEach(namespaces, (namespace) => listCsiVolumes(api, { namespace }))).flat().filter(isNamed);
  const pluginIds = [...new Set(named.filter((each) => !isFolder(each)).map(({ PluginID }) => PluginID))];
  const stubs = new Map(
    [...(await competitors(api, nodes, pluginIds)), ...named].map((each) => [csiVolumeKey(each), each]),
  );
  const [uses, plugins] = await Promise.all([
    readEach([...stubs.values()], (stub) => readUse(api, stub)),
    readEach(pluginIds, (id) => unprovenAllocations(api, id)),
  ]);
  const volumes = new Map(uses.map(({ volume }) => [csiVolumeKey(volume), volume]));
  const claims = uses.flatMap(claimsIn);
  return {
    volume: (key) => volumes.get(csiVolumeKey(key)),
    claims: () => claims,
    allocations: [...uses.flatMap(({ users }) => users), ...plugins.flat()],
  };
}

/** Above this, a limit is a plugin's way of saying that it has none. */
const LARGEST_REAL_LIMIT = 2 ** 31 - 2;

async function competitors(api: Api, nodes: readonly Node[], pluginIds: readonly string[]): Promise<CsiVolumeStub[]> {
  const limited = pluginIds.filter((id) =>
    nodes.some((node) => (pluginOn(node, 'node', id)?.NodeInfo?.MaxVolumes ?? Infinity) <= LARGEST_REAL_LIMIT),
  );
  const all = limited.length > 0 ? await listCsiVolumes(api, EVERYWHERE) : [];
  return all.filter((each) => limited.includes(each.PluginID) && each.CurrentReaders + each.CurrentWriters > 0);
}

interface VolumeUse {
  readonly stub: CsiVolumeStub;
  readonly volume: CsiVolumeInUse;
  readonly users: readonly Allocation[];
}

async function readUse(api: Api, stub: CsiVolumeStub): Promise<VolumeUse> {
  const volume = await readCsiVolume(api, stub);
  return { stub, volume, users: await inFull(api, volume.Allocations ?? []) };
}

const inFull = async (api: Api, stubs: readonly AllocationStub[]): Promise<Allocation[]> =>
  (await readEach(stubs, (stub) => unless('not-found', readAllocation(api, stub)))).flatMap((each) => each ?? []);

function claimsIn({ stub, volume, users }: VolumeUse): KnownClaim[] {
  const { Namespace, ID: VolumeID, AccessMode, AttachmentMode } = volume;
  const common = { Namespace, VolumeID, Stage: 'granted' } as const;
  const known = users.flatMap((claimant): KnownClaim[] => {
    const request = claimRequestsOf(claimant).find((each) => each.VolumeID === VolumeID);
    if (!request) return [];
    const { ID: AllocID, NodeID, NodeName } = claimant;
    // A reader has taken on the mode that it found.
    const mode = request.ReadOnly && AccessMode ? { AccessMode } : {};
    return [{ ...request, ...mode, ...common, AllocID, NodeID, NodeName, claimant }];
  });
  // A claim can outlast its allocation, and then only the count tells of it.
  if (known.length > 0 || stub.CurrentReaders + stub.CurrentWriters === 0 || !AccessMode) return known;
  const nobody = { AllocID: '', NodeID: '', NodeName: '', claimant: undefined };
  return [{ ...common, ...nobody, AccessMode, AttachmentMode, ReadOnly: stub.CurrentWriters === 0 }];
}

/** Empty if the token may not read plugins. One that is starting then looks missing or unhealthy. */
async function unprovenAllocations(api: Api, pluginId: string): Promise<Allocation[]> {
  const reading = api.get<CsiPluginInUse>(route`/v1/plugin/csi/${pluginId}`);
  const plugin = await unless('forbidden', unless('not-found', reading));
  const instances = [plugin?.Nodes, plugin?.Controllers].flatMap((each) => Object.values(each ?? {}));
  const proven = new Set(instances.filter(({ Healthy }) => Healthy).map(({ AllocID }) => AllocID));
  return inFull(
    api,
    (plugin?.Allocations ?? []).filter((each) => !hasEnded(each) && !proven.has(each.ID)),
  );
}
