import { groupBy, sumBy } from '../../base/collections.ts';
import type { Capacity } from '../../model/allocations/allocated-resources.ts';
import { hasEnded } from '../../model/allocations/allocation.ts';
import { isAbsent } from '../../model/nodes/node.ts';
import { reservedBy } from '../model/capacity.ts';
import type { WatchedAllocation, WatchedNode } from '../model/model.ts';
import { type Condition, worstFirst } from './columns.ts';

export interface NodeRow {
  readonly node: WatchedNode;
  readonly condition: Condition;
  /** How many have not ended, and what they have reserved. */
  readonly allocations: number;
  readonly held: Capacity;
}

export type Tenant = Pick<WatchedAllocation, 'NodeID' | 'ClientStatus' | 'AllocatedResources'>;

/** Those that need attention first. */
export function nodeRows(nodes: readonly WatchedNode[], tenants: readonly Tenant[]): NodeRow[] {
  const byNode = groupBy(
    tenants.filter((each) => !hasEnded(each)),
    ({ NodeID }) => NodeID,
  );
  return worstFirst(
    nodes.map((node) => {
      const here = byNode.get(node.ID) ?? [];
      const shares = here.map(reservedBy);
      const total = (kind: keyof Capacity): number => sumBy(shares, (share) => share[kind]);
      const held = { cpuMhz: total('cpuMhz'), memoryMb: total('memoryMb'), diskMb: total('diskMb') };
      return { node, condition: conditionOf(node), allocations: here.length, held };
    }),
  );
}

function conditionOf(node: WatchedNode): Condition {
  if (isAbsent(node)) return { word: node.Status, tone: 'bad' };
  if (node.Drain) return { word: 'draining', tone: 'busy' };
  if (node.SchedulingEligibility === 'ineligible') return { word: 'ineligible', tone: 'busy' };
  return { word: node.Status, tone: node.Status === 'ready' ? 'good' : 'busy' };
}
