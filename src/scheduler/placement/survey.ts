import { remember } from '../../base/collections.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import { type Allocation, allocationIndex, hasEnded, isLive, isUnknown } from '../../model/allocations/allocation.ts';
import { hangsInDriver } from '../../model/allocations/stuck.ts';
import { acceptsWork, isAbsent, type Node } from '../../model/nodes/node.ts';
import type { JobView } from '../plan.ts';
import type { Terrain } from '../reconcile/changes.ts';
import { Atlas, type Suitability } from './atlas.ts';
import { Census } from './census.ts';
import { type Demand, demandOf } from './demand.ts';
import { firstRefusal, NEIGHBOUR_FILTERS, NODE_FILTERS, SCOPE_FILTERS } from './filters.ts';
import { hasVolumesPerAllocation } from './volumes.ts';

export interface Survey extends Suitability {
  readonly demand: Demand;
}

/** The nodes as one run of the scheduler sees them. Each is examined only when needed, and once for each group. */
export class Surveyor implements Terrain {
  readonly nodes: ReadonlyMap<string, Node>;
  readonly #view: JobView;
  readonly #atlas: Atlas;
  /** By group, and then by index. */
  readonly #surveys = new Map<TaskGroup, Map<number, Survey>>();
  readonly #hosts = new Map<Survey, Map<Node, boolean>>();
  /** Of the allocations that run the current version, or have been admitted to it. */
  #upToDate: Census | undefined;

  constructor(view: JobView) {
    this.#view = view;
    this.#atlas = view.atlas?.nodes === view.nodes ? view.atlas : new Atlas(view.nodes);
    this.nodes = this.#atlas.byId;
  }

  /** All of a group's allocations share one, unless their volumes differ by the index in their names. */
  survey(job: Job, group: TaskGroup, index = 0): Survey {
    const surveys = remember(this.#surveys, group, () => new Map());
    return remember(surveys, hasVolumesPerAllocation(group) ? index : 0, () => {
      const demand = demandOf(job, group, this.#view, index);
      return { demand, ...this.#atlas.suitabilityFor(demand) };
    });
  }

  nodesFor(job: Job, group: TaskGroup): readonly Node[] {
    return this.survey(job, group).suitable;
  }

  isLost(allocation: Allocation): boolean {
    return !hasEnded(allocation) && !isUnknown(allocation) && this.isSilent(allocation.NodeID);
  }

  hangs(allocation: Allocation): boolean {
    const node = this.nodes.get(allocation.NodeID);
    return node !== undefined && hangsInDriver(allocation, node);
  }

  isSilent(nodeId: string): boolean {
    const node = this.nodes.get(nodeId);
    return node === undefined || isAbsent(node);
  }

  acceptsWork(nodeId: string): boolean {
    const node = this.nodes.get(nodeId);
    return node !== undefined && acceptsWork(node);
  }

  admit(allocation: Allocation, job: Job, group: TaskGroup): boolean {
    const node = this.nodes.get(allocation.NodeID);
    const surveyed = this.survey(job, group, allocationIndex(allocation));
    if (!node || !this.#canHost(surveyed, node)) return false;
    this.#upToDate ??= new Census(
      this.nodes,
      this.#view.allocations.filter(
        (each) => isLive(each) && each.Job.CreateIndex === job.CreateIndex && each.Job.Version === job.Version,
      ),
    );
    if (firstRefusal(NEIGHBOUR_FILTERS, surveyed.demand, node, { census: this.#upToDate })) return false;
    this.#upToDate.count(allocation, 1);
    return true;
  }

  /** Unlike a survey, this takes in nodes that accept no new work: what is on them may stay. */
  #canHost(surveyed: Survey, node: Node): boolean {
    const answers = remember(this.#hosts, surveyed, () => new Map());
    const filters = [...SCOPE_FILTERS, ...NODE_FILTERS];
    return remember(answers, node, () => !firstRefusal(filters, surveyed.demand, node, undefined));
  }
}
