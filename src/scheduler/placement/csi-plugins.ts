// Whether a volume's plugin can serve a node.

import { isLive } from '../../model/allocations/allocation.ts';
import { isAbsent, type Node } from '../../model/nodes/node.ts';
import type { Topology } from '../../model/volumes/csi-calls.ts';
import { CSI_REASONS } from '../../model/volumes/csi-obstacle.ts';
import { type CsiInfo, type PluginRole, pluginOn, servesAs } from '../../model/volumes/csi-plugin.ts';
import type { JobView } from '../plan.ts';
import type { CsiOffer } from './csi-users.ts';
import { filtered, passing, type Refusal } from './refusal.ts';

export type Cluster = Partial<Pick<JobView, 'nodes' | 'allocationsOn'>>;

/** How a plugin stands in one role. The best comes first. */
const STATES = ['healthy', 'starting', 'unhealthy', 'missing'] as const;

interface Health {
  readonly state: (typeof STATES)[number];
  readonly words?: string;
}

/** A plugin that has never answered is starting for as long as its allocation lives, which `health_timeout` bounds. */
function healthOn(node: Node, role: PluginRole, pluginId: string, { allocationsOn }: Cluster): Health {
  const info = pluginOn(node, role, pluginId);
  if (info && isAbsent(node)) return { state: 'unhealthy', words: `its node ${node.Status}` };
  if (info?.Healthy) return { state: 'healthy' };
  const isOnItsWay = allocationsOn?.(node.ID).some(
    (each) => isLive(each) && servesAs(each, role, pluginId) && (each.ID !== info?.AllocID || !hasAnswered(info)),
  );
  if (isOnItsWay) return { state: 'starting', words: 'it starting' };
  return info ? { state: 'unhealthy', words: `it unhealthy: ${info.HealthDescription}` } : { state: 'missing' };
}

const hasAnswered = ({ Provider }: CsiInfo): boolean => Provider !== '';

function refusalFor(reason: string, check: string, pluginId: string, { state, words }: Health): Refusal[] {
  if (state === 'healthy') return [];
  const storage = { Kind: state === 'missing' ? 'missing plugin' : 'plugin', ID: pluginId } as const;
  const refusal = { ...filtered(reason, 'it healthy', words), check, storage };
  return [state === 'starting' ? passing(refusal, 'the plugin to start') : refusal];
}

export function nodePluginRefusals(pluginId: string, node: Node, cluster: Cluster): Refusal[] {
  const health = healthOn(node, 'node', pluginId, cluster);
  const reason = CSI_REASONS[health.state === 'missing' ? 'missingPlugin' : 'unhealthyPlugin'](pluginId, node.ID);
  return refusalFor(reason, `CSI plugin "${pluginId}"`, pluginId, health);
}

/** Any one controller serves every node. */
export function controllerRefusals(pluginId: string, reason: string, cluster: Cluster): Refusal[] {
  const { nodes = [] } = cluster;
  const isRequiredBy = (node: Node): boolean =>
    (['node', 'controller'] as const).some((role) => pluginOn(node, role, pluginId)?.RequiresControllerPlugin);
  const serves = (node: Node): boolean => healthOn(node, 'controller', pluginId, {}).state === 'healthy';
  if (nodes.some(serves) || !nodes.some(isRequiredBy)) return [];
  const best = nodes
    .map((node) => healthOn(node, 'controller', pluginId, cluster))
    .reduce((a, b) => (STATES.indexOf(b.state) < STATES.indexOf(a.state) ? b : a));
  return refusalFor(reason, `controller of CSI plugin "${pluginId}"`, pluginId, best);
}

const describe = ({ Segments }: Topology): string =>
  Object.entries(Segments)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');

/** A node may say more of its place than the volume asks. One whose plugin has not spoken yet is not judged. */
export function topologyRefusals(volumeId: string, { PluginID, Topologies }: CsiOffer, node: Node): Refusal[] {
  const told = pluginOn(node, 'node', PluginID)?.NodeInfo;
  // Nomad lists a volume without a topology as having one that is null.
  const wanted = (Topologies ?? []).filter((each) => each?.Segments);
  if (!told || wanted.length === 0) return [];
  const actual = told.AccessibleTopology?.Segments;
  const isMet = ({ Segments }: Topology): boolean =>
    Object.entries(Segments).every(([key, value]) => actual?.[key] === value);
  if (wanted.some(isMet)) return [];
  const found = actual && describe({ Segments: actual });
  const refusal = filtered(CSI_REASONS.topology, wanted.map(describe).join(' or '), found || undefined);
  return [{ ...refusal, check: `topology of CSI volume "${volumeId}"`, storage: { Kind: 'volume', ID: volumeId } }];
}
