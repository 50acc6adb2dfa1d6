import { groupBy, remember } from '../../base/collections.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { resolveTarget } from './constraints.ts';
import type { Scope } from './demand.ts';
import { PropertyTally, Tally } from './tally.ts';

interface Population {
  readonly byNode: Tally<Node>;
  /** By target, such as `${meta.rack}`, and then by its value. Kept only for targets that were asked about. */
  readonly byProperty: Map<string, PropertyTally>;
}

/** Where one job's live allocations are. */
export class Census {
  readonly #nodes: ReadonlyMap<string, Node>;
  readonly #populations = new Map<Scope, Population>();
  readonly #nodesByProperty = new Map<string, Map<string | undefined, Node[]>>();

  constructor(nodes: ReadonlyMap<string, Node>, allocations: Iterable<Allocation>) {
    this.#nodes = nodes;
    for (const allocation of allocations) this.count(allocation, 1);
  }

  count({ NodeID, TaskGroup }: Allocation, change: 1 | -1): void {
    const node = this.#nodes.get(NodeID);
    if (!node) return;
    for (const { byNode, byProperty } of [this.#population(TaskGroup), this.#population(undefined)]) {
      byNode.add(node, change);
      for (const [target, tally] of byProperty) tally.add(resolveTarget(target, node), change);
    }
  }

  onNode(scope: Scope, node: Node): number {
    return this.#population(scope).byNode.of(node);
  }

  withProperty(scope: Scope, target: string, value: string): number {
    return this.byProperty(scope, target).of(value);
  }

  /** How many there are for each value of the target. Undefined counts those on nodes that lack it. */
  byProperty(scope: Scope, target: string): Omit<PropertyTally, 'add'> {
    const { byNode, byProperty } = this.#population(scope);
    return remember(byProperty, target, () => {
      const tally = new PropertyTally();
      for (const [node, count] of byNode.entries()) tally.add(resolveTarget(target, node), count);
      return tally;
    });
  }

  /** How many nodes have this value for the target, whatever runs on them. */
  nodesWith(target: string, value: string | undefined): number {
    const byValue = remember(this.#nodesByProperty, target, () =>
      groupBy(this.#nodes.values(), (node) => resolveTarget(target, node)),
    );
    return byValue.get(value)?.length ?? 0;
  }

  #population(scope: Scope): Population {
    return remember(this.#populations, scope, () => ({ byNode: new Tally(), byProperty: new Map() }));
  }
}
