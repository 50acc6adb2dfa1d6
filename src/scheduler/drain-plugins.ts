// A storage plugin leaves a draining node last of all, since only it can undo what it has mounted and attached.

import { type Allocation, isUnknown } from '../model/allocations/allocation.ts';
import { isStuck } from '../model/allocations/stuck.ts';
import { isAbsent, type Node } from '../model/nodes/node.ts';
import { claimRequestsOf } from '../model/volumes/csi-claim.ts';
import { isOverdue } from '../model/volumes/csi-obstacle.ts';
import { pluginOn, runsPlugin, servesAs } from '../model/volumes/csi-plugin.ts';
import type { CsiView } from './placement/csi-users.ts';

export interface StorageView {
  readonly csi: CsiView;
  /** All of them. */
  readonly nodes: readonly Node[];
}

/** A volume on a draining node, which has yet to be released. */
export interface Dependence {
  readonly pluginId: string;
  readonly nodeId: string;
  /** Undefined once it has ended. */
  readonly user: Allocation | undefined;
  readonly isMounted: boolean;
  /** Its release keeps failing. */
  readonly isOverdue: boolean;
}

/** `unended` has all on the draining nodes. No release is awaited from a user that is stuck, or a node that is silent. */
export function dependencesOn(draining: readonly Node[], unended: readonly Allocation[], csi: CsiView): Dependence[] {
  const nodeIds = new Set(draining.filter((node) => !isAbsent(node)).map(({ ID }) => ID));
  const users = new Map(unended.map((each) => [each.ID, each]));
  const wishes = unended.flatMap((user) =>
    claimRequestsOf(user).map(({ VolumeID }) => ({
      ...user,
      VolumeID,
      AllocID: user.ID,
      Stage: 'granted',
      Failure: undefined,
    })),
  );
  return [...wishes, ...csi.claims()].flatMap(({ Namespace, VolumeID, AllocID, NodeID, Stage, Failure }) => {
    const [user, pluginId] = [users.get(AllocID), csi.volume({ Namespace, ID: VolumeID })?.PluginID];
    if (!pluginId || !nodeIds.has(NodeID) || (user && isStuck(user))) return [];
    return {
      pluginId,
      nodeId: NodeID,
      user,
      isMounted: Stage !== 'detaching',
      isOverdue: !user && isOverdue({ Failure }),
    };
  });
}

/** A node plugin serves its own node. A controller serves every node, and is needed if no other stays behind. */
export function isServedBy(plugin: Allocation, dependence: Dependence, nodes: readonly Node[]): boolean {
  const { pluginId, nodeId, user, isMounted } = dependence;
  if (user?.ID === plugin.ID || isUnknown(plugin)) return false;
  if (isMounted && nodeId === plugin.NodeID && servesAs(plugin, 'node', pluginId)) return true;
  // Two controllers that use volumes themselves would wait for each other.
  if (!servesAs(plugin, 'controller', pluginId) || (user && runsPlugin(user))) return false;
  return !nodes.some((node) => !node.Drain && !isAbsent(node) && pluginOn(node, 'controller', pluginId)?.Healthy);
}
