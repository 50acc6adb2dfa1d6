// Asks a plugin what it is, and puts the answers into Nomad's words.

import {
  type CsiControllerInfo,
  type CsiInfo,
  type CsiNodeInfo,
  NO_VOLUME_LIMIT,
  type PluginBlock,
} from '../../model/volumes/csi-plugin.ts';
import type { PluginConnection } from './rpc/connection.ts';

/** It has no `ControllerInfo` or `NodeInfo` for a role that it does not play. */
export type PluginFacts = Omit<CsiInfo, 'PluginID' | 'AllocID' | 'Healthy' | 'HealthDescription' | 'UpdateTime'>;

export const NO_CONTROLLER_SERVICE = 'the plugin does not offer the controller service; its type should be "node"';

export async function examine(
  plugin: PluginConnection,
  { Type }: PluginBlock,
  signal: AbortSignal,
): Promise<PluginFacts> {
  const { name, version } = await plugin.identity.info(signal);
  const offers = await plugin.identity.capabilities(signal);
  const hasController = offers.has('CONTROLLER_SERVICE');
  // A monolith without one can still mount volumes.
  if (Type === 'controller' && !hasController) throw new Error(NO_CONTROLLER_SERVICE);
  return {
    Provider: name,
    ProviderVersion: version,
    RequiresControllerPlugin: hasController,
    RequiresTopologies: offers.has('VOLUME_ACCESSIBILITY_CONSTRAINTS'),
    ...(Type !== 'node' && hasController && { ControllerInfo: await controllerInfoOf(plugin, signal) }),
    ...(Type !== 'controller' && { NodeInfo: await nodeInfoOf(plugin, signal) }),
  };
}

async function controllerInfoOf({ controller }: PluginConnection, signal: AbortSignal): Promise<CsiControllerInfo> {
  const can = await controller.capabilities(signal);
  return {
    SupportsCreateDelete: can.has('CREATE_DELETE_VOLUME'),
    SupportsAttachDetach: can.has('PUBLISH_UNPUBLISH_VOLUME'),
    SupportsListVolumes: can.has('LIST_VOLUMES'),
    SupportsGetCapacity: can.has('GET_CAPACITY'),
    SupportsCreateDeleteSnapshot: can.has('CREATE_DELETE_SNAPSHOT'),
    SupportsListSnapshots: can.has('LIST_SNAPSHOTS'),
    SupportsClone: can.has('CLONE_VOLUME'),
    SupportsReadOnlyAttach: can.has('PUBLISH_READONLY'),
    SupportsExpand: can.has('EXPAND_VOLUME'),
    SupportsListVolumesAttachedNodes: can.has('LIST_VOLUMES_PUBLISHED_NODES'),
    SupportsCondition: can.has('VOLUME_CONDITION'),
    SupportsGet: can.has('GET_VOLUME'),
  };
}

async function nodeInfoOf({ node }: PluginConnection, signal: AbortSignal): Promise<CsiNodeInfo> {
  const { id, maxVolumes, topology } = await node.info(signal);
  const can = await node.capabilities(signal);
  return {
    ID: id,
    MaxVolumes: Math.min(maxVolumes || NO_VOLUME_LIMIT, NO_VOLUME_LIMIT),
    AccessibleTopology: topology,
    RequiresNodeStageVolume: can.has('STAGE_UNSTAGE_VOLUME'),
    SupportsStats: can.has('GET_VOLUME_STATS'),
    SupportsExpand: can.has('EXPAND_VOLUME'),
    SupportsCondition: can.has('VOLUME_CONDITION'),
  };
}
