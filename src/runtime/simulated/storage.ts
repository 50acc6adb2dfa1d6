// Storage plugins that agree to everything.

import { type Nanos, toTimestamp } from '../../base/time.ts';
import { type Allocation, groupOf, hasEnded } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { CsiController } from '../../model/volumes/csi-calls.ts';
import {
  type CsiInfo,
  NO_VOLUME_LIMIT,
  type PluginRole,
  pluginBlocksOf,
  pluginOn,
  pluginsIn,
  rolesOf,
} from '../../model/volumes/csi-plugin.ts';
import type { PluginFacts } from '../csi/examine.ts';

export const simulatedController: CsiController = {
  create: async ({ Name, MinBytes, RequiredTopologies }) => ({
    ExternalID: `simulated-${Name}`,
    Context: null,
    Capacity: MinBytes,
    Topologies: RequiredTopologies,
  }),
  delete: async () => {},
  validate: async () => undefined,
  publish: async () => ({}),
  unpublish: async () => {},
};

/** The node once the plugins of this allocation have come up or gone. One tells of itself as its peers do. */
export function withPluginsOf(allocation: Allocation, node: Node, peers: readonly Node[], now: Nanos): Node {
  const Healthy = !hasEnded(allocation);
  const served = pluginBlocksOf(groupOf(allocation)).flatMap((block) =>
    rolesOf(block).map((role) => ({ role, block })),
  );
  let soFar = node;
  for (const {
    role,
    block: { ID: PluginID },
  } of served) {
    const own = pluginOn(soFar, role, PluginID);
    const isOwn = own?.AllocID === allocation.ID;
    if (Healthy ? isOwn && own.Healthy : !isOwn) continue;
    const model = own ?? peers.map((peer) => pluginOn(peer, role, PluginID)).find(Boolean) ?? newPlugin(role, node);
    const info: CsiInfo = {
      ...model,
      PluginID,
      AllocID: allocation.ID,
      Healthy,
      HealthDescription: Healthy ? 'healthy' : 'its allocation has ended',
      UpdateTime: toTimestamp(now),
      ...(!own && model.NodeInfo && { NodeInfo: { ...model.NodeInfo, ID: node.Name } }),
    };
    const field = role === 'node' ? 'CSINodePlugins' : 'CSIControllerPlugins';
    soFar = { ...soFar, [field]: { ...pluginsIn(soFar, role), [PluginID]: info } };
  }
  return soFar;
}

/** For one that the real cluster did not have. */
const newPlugin = (role: PluginRole, { Name }: Node): PluginFacts => ({
  Provider: 'simulated',
  ProviderVersion: '',
  RequiresControllerPlugin: role === 'controller',
  RequiresTopologies: false,
  ...(role === 'controller' ? { ControllerInfo: CONTROLLER } : { NodeInfo: { ...NODE_PLUGIN, ID: Name } }),
});

const CONTROLLER = {
  SupportsCreateDelete: true,
  SupportsAttachDetach: false,
  SupportsListVolumes: false,
  SupportsGetCapacity: false,
  SupportsCreateDeleteSnapshot: false,
  SupportsListSnapshots: false,
  SupportsClone: true,
  SupportsReadOnlyAttach: false,
  SupportsExpand: false,
  SupportsListVolumesAttachedNodes: false,
  SupportsCondition: false,
  SupportsGet: false,
};

const NODE_PLUGIN = {
  MaxVolumes: NO_VOLUME_LIMIT,
  AccessibleTopology: null,
  RequiresNodeStageVolume: false,
  SupportsStats: false,
  SupportsExpand: false,
  SupportsCondition: false,
};
