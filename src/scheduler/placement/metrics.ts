import type { Resources } from '../../jobspec/types.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { NodeScore, PlacementMetrics } from '../../model/scheduling/placement.ts';
import type { Demand } from './demand.ts';
import type { Refusal } from './refusal.ts';
import type { Survey } from './survey.ts';
import { Tally } from './tally.ts';

/** The nodes that stand refused, counted as they come and go so that no placement has to recount them. */
export class Refusals {
  readonly #byNode = new Map<Node, Refusal>();
  readonly #kinds = new Tally<Refusal['kind']>();
  readonly #reasons = { filtered: new Tally<string>(), exhausted: new Tally<string>() };
  readonly #classes = { filtered: new Tally<string>(), exhausted: new Tally<string>() };

  constructor(refusals: Iterable<readonly [Node, Refusal]> = []) {
    for (const [node, refusal] of refusals) this.set(node, refusal);
  }

  /** Undefined withdraws the node's refusal. */
  set(node: Node, refusal: Refusal | undefined): void {
    const before = this.#byNode.get(node);
    if (before) this.#count(node, before, -1);
    if (refusal) {
      this.#count(node, refusal, 1);
      this.#byNode.set(node, refusal);
    } else this.#byNode.delete(node);
  }

  metrics(survey: Survey, best: readonly NodeScore[], evaluated = survey.inScopeCount): PlacementMetrics {
    return {
      NodePool: survey.demand.job.NodePool,
      NodesInPool: survey.inScopeCount,
      NodesAvailable: survey.byDatacenter,
      NodesEvaluated: evaluated,
      NodesFiltered: this.#kinds.of('filtered'),
      ClassFiltered: this.#classes.filtered.toRecord(),
      ConstraintFiltered: this.#reasons.filtered.toRecord(),
      NodesExhausted: this.#kinds.of('exhausted'),
      ClassExhausted: this.#classes.exhausted.toRecord(),
      DimensionExhausted: this.#reasons.exhausted.toRecord(),
      QuotaExhausted: null,
      ResourcesExhausted: null,
      ScoreMetaData: best.length > 0 ? best : null,
      Scores: null,
      AllocationTime: 0,
      CoalescedFailures: 0,
    };
  }

  #count({ NodeClass }: Node, { kind, reason }: Refusal, change: 1 | -1): void {
    this.#kinds.add(kind, change);
    this.#reasons[kind].add(reason, change);
    if (NodeClass) this.#classes[kind].add(NodeClass, change);
  }
}

/** The metrics of `count` allocations that found no place, with what their tasks went short of in all. */
export function failureMetrics(metrics: PlacementMetrics, { group }: Demand, count: number): PlacementMetrics {
  const shortOf = (dimension: string, amount: number): number =>
    metrics.DimensionExhausted?.[dimension] ? amount * count : 0;
  const shortfalls = group.Tasks.map(({ Name, Resources: { CPU, Cores, MemoryMB } }): [string, Resources] => [
    Name,
    {
      ...NO_RESOURCES,
      CPU: shortOf('cpu', CPU),
      Cores: shortOf('cores', Cores),
      MemoryMB: shortOf('memory', MemoryMB),
    },
  ]);
  return {
    ...metrics,
    ResourcesExhausted: metrics.NodesExhausted > 0 ? Object.fromEntries(shortfalls) : null,
    CoalescedFailures: Math.max(0, count - 1),
  };
}

const NO_RESOURCES: Resources = {
  CPU: 0,
  Cores: 0,
  MemoryMB: 0,
  MemoryMaxMB: 0,
  DiskMB: 0,
  SecretsMB: 0,
  IOPS: 0,
  Networks: null,
  Devices: null,
  NUMA: null,
};
