import { remember, sumBy } from '../../base/collections.ts';
import { capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import { type Allocation, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import type { Node } from '../../model/nodes/node.ts';
import { jobKey, keyOfJob } from '../../model/record.ts';
import type { NodeScore } from '../../model/scheduling/placement.ts';
import { capacityWantedOn } from './cores.ts';
import type { Demand } from './demand.ts';
import { firstRefusal, OCCUPANCY_FILTERS, type Occupancy, VOLUME_FILTERS } from './filters.ts';
import { meanWithSpread, type Rating, rateNode, withSpread } from './scorers.ts';
import { type SpreadValues, spreadScorer, spreadValuesOf } from './spread.ts';

/** A job evicts only those whose priority is at least this much lower. */
const PRIORITY_GAP = 10;

/** Who must leave a node for one allocation to fit there. */
export interface Eviction {
  readonly node: Node;
  readonly victims: readonly Allocation[];
  readonly score: NodeScore;
}

interface Option extends Omit<Eviction, 'score'> {
  /** The highest among the victims. */
  readonly priority: number;
  /** Of the node without them. */
  readonly rating: Rating;
  readonly spreadValues: SpreadValues;
}

/** Makes room for one group. What it works out for a node is kept until something comes to that node or leaves it. */
export class Preemptor {
  readonly #demand: Demand;
  readonly #occupancy: Occupancy;
  readonly #allocationsOn: (nodeId: string) => readonly Allocation[];
  readonly #options = new Map<string, Option | undefined>();

  /** `allocationsOn` gives those that have not ended, less any that this plan has evicted already. */
  constructor(demand: Demand, occupancy: Occupancy, allocationsOn: (nodeId: string) => readonly Allocation[]) {
    this.#demand = demand;
    this.#occupancy = occupancy;
    this.#allocationsOn = allocationsOn;
  }

  review(nodeId: string): void {
    this.#options.delete(nodeId);
  }

  /** The eviction that hits the lowest priority, then the fewest allocations, then frees the node that scores best. */
  choose(nodes: readonly Node[]): Eviction | undefined {
    const spreadOf = spreadScorer(this.#demand, this.#occupancy.census);
    const meanOf = ({ rating, spreadValues }: Option): number => meanWithSpread(rating, spreadOf(spreadValues));
    const isGentler = (a: Option, b: Option): boolean =>
      (a.priority - b.priority || a.victims.length - b.victims.length || meanOf(b) - meanOf(a)) < 0;
    for (;;) {
      let best: Option | undefined;
      for (const node of nodes) {
        const option = remember(this.#options, node.ID, () => this.#optionOn(node));
        if (option && (!best || isGentler(option, best))) best = option;
      }
      if (!best) return undefined;
      const { node, victims, rating, spreadValues } = best;
      // A placement elsewhere may have taken a port, a core or a property that this one counted on.
      if (this.#fitsWithout(victims, node)) return { node, victims, score: withSpread(rating, spreadOf(spreadValues)) };
      this.review(node.ID);
    }
  }

  #optionOn(node: Node): Option | undefined {
    // Nobody is evicted for a volume.
    if (firstRefusal(VOLUME_FILTERS, this.#demand, node, this.#occupancy)) return undefined;
    const present = this.#allocationsOn(node.ID).filter((each) => !isStuck(each));
    const leaving = present.filter((each) => !isWanted(each));
    // Nobody is evicted for room that is about to come anyway.
    if (this.#fitsWithout(leaving, node)) return undefined;
    const candidates = this.#inOrderOfEviction(present, node);
    if (!this.#fitsWithout(candidates, node)) return undefined;
    const victims = this.#needed(candidates, node);
    const context = { ...this.#occupancy, failedOn: new Set<string>() };
    return {
      node,
      victims,
      priority: Math.max(...victims.map(({ Job }) => Job.Priority)),
      rating: this.#without(victims, () => rateNode(this.#demand, node, context)),
      spreadValues: spreadValuesOf(this.#demand, node),
    };
  }

  /** The lowest priority first, and within one priority whatever is nearest in size to the newcomer. */
  #inOrderOfEviction(present: readonly Allocation[], node: Node): Allocation[] {
    const { job } = this.#demand;
    const wanted = capacityWantedOn(this.#demand, node);
    const misfit = ({ AllocatedResources }: Allocation): number => {
      const held = capacityHeldBy(AllocatedResources);
      return sumBy(['cpuMhz', 'memoryMb', 'diskMb'] as const, (key) => (1 - held[key] / (wanted[key] || 1)) ** 2);
    };
    return present
      .filter((each) => isLive(each) && jobKey(each) !== jobKey(keyOfJob(job)))
      .filter(({ Job }) => Job.Priority <= job.Priority - PRIORITY_GAP)
      .sort((a, b) => a.Job.Priority - b.Job.Priority || misfit(a) - misfit(b) || b.CreateIndex - a.CreateIndex);
  }

  /** Takes all out, then lets each back in if it can, the last to be evicted first. So no victim could be spared. */
  #needed(candidates: readonly Allocation[], node: Node): Allocation[] {
    const victims: Allocation[] = [];
    this.#count(candidates, -1);
    for (const candidate of candidates.toReversed()) {
      this.#count([candidate], 1);
      if (this.#fits(node)) continue;
      this.#count([candidate], -1);
      victims.push(candidate);
    }
    this.#count(victims, 1);
    return victims;
  }

  #fits(node: Node): boolean {
    return !firstRefusal(OCCUPANCY_FILTERS, this.#demand, node, this.#occupancy);
  }

  #fitsWithout(allocations: readonly Allocation[], node: Node): boolean {
    return this.#without(allocations, () => this.#fits(node));
  }

  #without<Answer>(allocations: readonly Allocation[], ask: () => Answer): Answer {
    this.#count(allocations, -1);
    const answer = ask();
    this.#count(allocations, 1);
    return answer;
  }

  #count(allocations: readonly Allocation[], change: 1 | -1): void {
    for (const allocation of allocations) this.#occupancy.ledger.count(allocation, change);
  }
}
