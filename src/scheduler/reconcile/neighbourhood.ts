import { remember } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import { type Allocation, isLive } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { Census } from '../placement/census.ts';
import { type Demand, demandOf } from '../placement/demand.ts';
import { firstRefusal, NEIGHBOUR_FILTERS } from '../placement/filters.ts';
import type { JobView } from '../plan.ts';

/** Where a job's live allocations are, as those that were `unknown` come back one by one. */
export class Neighbourhood {
  readonly #job: Job | undefined;
  readonly #nodes: ReadonlyMap<string, Node>;
  readonly #census: Census;
  readonly #demands = new Map<string, Demand>();

  constructor({ job, nodes, allocations }: JobView) {
    this.#job = job;
    this.#nodes = new Map(nodes.map((node) => [node.ID, node]));
    this.#census = new Census(this.#nodes, allocations.filter(isLive));
  }

  /** Whether `distinct_*` limits let it stay, if its rivals go. Others may have been given its rack meanwhile. */
  hasRoomFor({ NodeID, TaskGroup }: Allocation, rivals: readonly Allocation[]): boolean {
    const [job, node] = [this.#job, this.#nodes.get(NodeID)];
    const group = job?.TaskGroups.find(({ Name }) => Name === TaskGroup);
    if (!job || !node || !group) return true;
    const demand = remember(this.#demands, TaskGroup, () => demandOf(job, group));
    this.replace(rivals, []);
    const refusal = firstRefusal(NEIGHBOUR_FILTERS, demand, node, { census: this.#census });
    this.replace([], rivals);
    return !refusal;
  }

  replace(before: readonly Allocation[], after: readonly Allocation[]): void {
    for (const each of before.filter(isLive)) this.#census.count(each, -1);
    for (const each of after.filter(isLive)) this.#census.count(each, 1);
  }
}
