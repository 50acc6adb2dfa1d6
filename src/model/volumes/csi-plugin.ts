import type { Timestamp } from '../../base/time.ts';
import type { Job, Task, TaskGroup } from '../../jobspec/types.ts';
import { type Allocation, type AllocationStub, groupOf } from '../allocations/allocation.ts';
import type { Indexed } from '../record.ts';
import type { Topology } from './csi-calls.ts';

export type PluginBlock = NonNullable<Task['CSIPluginConfig']>;

/** A `monolith` has both. */
export type PluginRole = 'controller' | 'node';

export interface CsiControllerInfo {
  readonly SupportsCreateDelete: boolean;
  readonly SupportsAttachDetach: boolean;
  readonly SupportsListVolumes: boolean;
  readonly SupportsGetCapacity: boolean;
  readonly SupportsCreateDeleteSnapshot: boolean;
  readonly SupportsListSnapshots: boolean;
  readonly SupportsClone: boolean;
  readonly SupportsReadOnlyAttach: boolean;
  readonly SupportsExpand: boolean;
  readonly SupportsListVolumesAttachedNodes: boolean;
  readonly SupportsCondition: boolean;
  readonly SupportsGet: boolean;
}

export interface CsiNodeInfo {
  /** What the plugin calls the node. */
  readonly ID: string;
  /** `NO_VOLUME_LIMIT` if the plugin names none. */
  readonly MaxVolumes: number;
  readonly AccessibleTopology: Topology | null;
  readonly RequiresNodeStageVolume: boolean;
  readonly SupportsStats: boolean;
  readonly SupportsExpand: boolean;
  readonly SupportsCondition: boolean;
}

/** Nomad's is the largest 64-bit integer, which a double rounds to one that Nomad's clients cannot read. */
export const NO_VOLUME_LIMIT = Number.MAX_SAFE_INTEGER;

/** One plugin in one role on one node. What a plugin has told of itself is kept while it is unhealthy. */
export interface CsiInfo {
  readonly PluginID: string;
  readonly AllocID: string;
  readonly Healthy: boolean;
  readonly HealthDescription: string;
  readonly UpdateTime: Timestamp;
  readonly Provider: string;
  readonly ProviderVersion: string;
  readonly RequiresControllerPlugin: boolean;
  readonly RequiresTopologies: boolean;
  readonly ControllerInfo?: CsiControllerInfo;
  readonly NodeInfo?: CsiNodeInfo;
}

export type CsiInfos = Readonly<Record<string, CsiInfo>>;

/** What a node says of its plugins, by their ids. */
export interface NodePlugins {
  readonly CSIControllerPlugins?: CsiInfos | null;
  readonly CSINodePlugins?: CsiInfos | null;
}

/** A row of the plugin list. */
export interface CsiPluginStub extends Indexed {
  readonly ID: string;
  readonly Provider: string;
  readonly ControllerRequired: boolean;
  readonly ControllersHealthy: number;
  readonly ControllersExpected: number;
  readonly NodesHealthy: number;
  readonly NodesExpected: number;
}

export interface CsiPlugin extends CsiPluginStub {
  readonly Version: string;
  /** These two are by node id. */
  readonly Controllers: CsiInfos;
  readonly Nodes: CsiInfos;
}

/** One plugin, as the API shows it. */
export interface CsiPluginInUse extends CsiPlugin {
  readonly Allocations: readonly AllocationStub[] | null;
}

export const rolesOf = ({ Type }: PluginBlock): PluginRole[] =>
  Type === 'monolith' ? ['controller', 'node'] : [Type === 'controller' ? 'controller' : 'node'];

export const pluginsIn = (node: NodePlugins, role: PluginRole): CsiInfos =>
  (role === 'controller' ? node.CSIControllerPlugins : node.CSINodePlugins) ?? {};

export function pluginOn(node: NodePlugins, role: PluginRole, pluginId: string): CsiInfo | undefined {
  const plugins = pluginsIn(node, role);
  return Object.hasOwn(plugins, pluginId) ? plugins[pluginId] : undefined;
}

export const pluginBlocksOf = ({ Tasks }: TaskGroup): PluginBlock[] =>
  Tasks.flatMap(({ CSIPluginConfig }) => CSIPluginConfig ?? []);

export const hasPlugins = ({ TaskGroups }: Job): boolean =>
  TaskGroups.some((group) => pluginBlocksOf(group).length > 0);

export const runsPlugin = (allocation: Allocation): boolean => pluginBlocksOf(groupOf(allocation)).length > 0;

export const servesAs = (allocation: Allocation, role: PluginRole, pluginId: string): boolean =>
  (allocation.Job.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup)?.Tasks ?? []).some(
    ({ CSIPluginConfig: block }) => block?.ID === pluginId && rolesOf(block).includes(role),
  );
