import { sortedEntries } from '../../base/collections.ts';
import type {
  CsiControllerInfo,
  CsiInfo,
  CsiInfos,
  CsiNodeInfo,
  CsiPluginInUse,
  CsiPluginStub,
  NodePlugins,
} from '../../model/volumes/csi-plugin.ts';
import { formatAllocations } from '../allocations/allocations.ts';
import { fields, formatPairs, grid, orNone, paragraphs, printable, section, table } from '../text/layout.ts';
import { formatId, type View } from '../text/view.ts';

export interface PluginView extends View {
  readonly short?: boolean;
}

type Names<Info> = Readonly<Record<string, keyof Info>>;

const CONTROLLER_CAPABILITIES: Names<CsiControllerInfo> = {
  ATTACH_READONLY: 'SupportsReadOnlyAttach',
  CLONE_VOLUME: 'SupportsClone',
  CONTROLLER_ATTACH_DETACH: 'SupportsAttachDetach',
  CREATE_DELETE_SNAPSHOT: 'SupportsCreateDeleteSnapshot',
  CREATE_DELETE_VOLUME: 'SupportsCreateDelete',
  EXPAND_VOLUME: 'SupportsExpand',
  GET_CAPACITY: 'SupportsGetCapacity',
  GET_VOLUME: 'SupportsGet',
  LIST_SNAPSHOTS: 'SupportsListSnapshots',
  LIST_VOLUMES: 'SupportsListVolumes',
  LIST_VOLUMES_PUBLISHED_NODES: 'SupportsListVolumesAttachedNodes',
  VOLUME_CONDITION: 'SupportsCondition',
};

const NODE_CAPABILITIES: Names<CsiNodeInfo> = {
  EXPAND_VOLUME: 'SupportsExpand',
  GET_VOLUME_STATS: 'SupportsStats',
  STAGE_UNSTAGE_VOLUME: 'RequiresNodeStageVolume',
  VOLUME_CONDITION: 'SupportsCondition',
};

export function formatCsiPlugins(plugins: readonly CsiPluginStub[]): string {
  const rows = table(plugins, [
    { title: 'ID', cell: ({ ID }) => printable(ID) },
    { title: 'Provider', cell: ({ Provider }) => orNone(Provider) },
    { title: 'Controllers Healthy/Expected', cell: (each) => `${each.ControllersHealthy}/${each.ControllersExpected}` },
    { title: 'Nodes Healthy/Expected', cell: (each) => `${each.NodesHealthy}/${each.NodesExpected}` },
  ]);
  return section('Container Storage Interface', plugins.length > 0 ? rows : 'No CSI plugins');
}

export function formatCsiPlugin(plugin: CsiPluginInUse, view: PluginView): string {
  const basics = fields({
    ID: printable(plugin.ID),
    Provider: orNone(plugin.Provider),
    Version: orNone(plugin.Version),
    'Controllers Healthy': plugin.ControllersHealthy,
    'Controllers Expected': plugin.ControllersExpected,
    'Nodes Healthy': plugin.NodesHealthy,
    'Nodes Expected': plugin.NodesExpected,
  });
  if (view.short) return basics;
  return paragraphs(
    basics,
    formatUnhealthy('Node ID', plugin.Controllers, plugin.Nodes, (nodeId) => formatId(nodeId, view)),
    view.verbose && formatAbilities(plugin),
    section('Allocations', formatAllocations(plugin.Allocations ?? [], view)),
  );
}

export const formatUnhealthyOn = ({ CSIControllerPlugins, CSINodePlugins }: NodePlugins): string | false =>
  formatUnhealthy('Plugin', CSIControllerPlugins, CSINodePlugins, printable);

export const formatPluginIds = (plugins: CsiInfos | null | undefined): string | undefined =>
  sortedEntries(plugins)
    .map(([id, { Healthy }]) => `${printable(id)}${Healthy ? '' : ' (unhealthy)'}`)
    .join(',') || undefined;

function formatUnhealthy(
  title: string,
  controllers: CsiInfos | null | undefined,
  nodes: CsiInfos | null | undefined,
  show: (key: string) => string,
): string | false {
  const rows = Object.entries({ controller: controllers, node: nodes }).flatMap(([role, infos]) =>
    sortedEntries(infos)
      .filter(([, { Healthy }]) => !Healthy)
      .map(([key, { HealthDescription }]) => [show(key), role, orNone(HealthDescription)]),
  );
  return rows.length > 0 && section('Unhealthy CSI Plugins', grid([[title, 'Type', 'Reason'], ...rows]));
}

function formatAbilities({ Controllers, Nodes }: CsiPluginInUse): string {
  const controller = Object.values(Controllers ?? {}).find((each) => each.ControllerInfo);
  const node = Object.values(Nodes ?? {}).find((each) => each.NodeInfo);
  const topologies = sortedEntries(Nodes).flatMap(([id, { NodeInfo }]) =>
    NodeInfo?.AccessibleTopology ? [[formatId(id, {}), formatPairs(NodeInfo.AccessibleTopology.Segments)]] : [],
  );
  return paragraphs(
    formatCapabilities('Controller Capabilities', namesOf(controller?.ControllerInfo, CONTROLLER_CAPABILITIES)),
    formatCapabilities(
      'Node Capabilities',
      [...namesOf(node?.NodeInfo, NODE_CAPABILITIES), ...topologyOf(node)].sort(),
    ),
    topologies.length > 0 &&
      section('Accessible Topologies', grid([['Node ID', 'Accessible Topology'], ...topologies])),
  );
}

const namesOf = <Info>(info: Info | undefined, names: Names<Info>): string[] =>
  Object.entries(names).flatMap(([name, field]) => (info?.[field] ? name : []));

const topologyOf = (info: CsiInfo | undefined): string[] =>
  info?.RequiresTopologies ? ['VOLUME_ACCESSIBILITY_CONSTRAINTS'] : [];

const formatCapabilities = (title: string, names: readonly string[]): string | false =>
  names.length > 0 && section(title, names.map((name) => `  ${name}`).join('\n'));
