import { capacityOf, type Node } from '../../model/node.ts';
import type { NodeScore } from '../../model/placement.ts';
import type { Demand } from './demand.ts';
import type { Occupancy } from './filters.ts';

export interface ScoreContext extends Occupancy {
  /** The ids of nodes on which this allocation's forerunners failed. */
  readonly failedOn: ReadonlySet<string>;
}

interface Scorer {
  /** As the metrics show it. */
  readonly name: string;
  /** From -1 to 1, or undefined if it has no opinion. */
  readonly score: (demand: Demand, node: Node, context: ScoreContext) => number | undefined;
}

/** Prefers the node that would be fullest: 0 for one left empty, 1 for one left with no CPU and no memory. */
const binPack: Scorer = {
  name: 'binpack',
  score({ capacity }, node, { ledger }) {
    const [total, used] = [capacityOf(node), ledger.usedOn(node.ID)];
    const slack = (key: 'cpuMhz' | 'memoryMb'): number => 10 ** (1 - (used[key] + capacity[key]) / (total[key] || 1));
    return Math.min(1, Math.max(0, (20 - slack('cpuMhz') - slack('memoryMb')) / 18));
  },
};

const jobAntiAffinity: Scorer = {
  name: 'job-anti-affinity',
  score({ group }, node, { census }) {
    const siblings = census.onNode(group.Name, node);
    return siblings > 0 ? -(siblings + 1) / group.Count : undefined;
  },
};

const reschedulePenalty: Scorer = {
  name: 'node-reschedule-penalty',
  score: (_demand, node, { failedOn }) => (failedOn.has(node.ID) ? -1 : undefined),
};

const SCORERS: readonly Scorer[] = [binPack, jobAntiAffinity, reschedulePenalty];

/** The mean over the scorers that have an opinion. */
export function scoreNode(demand: Demand, node: Node, context: ScoreContext): NodeScore {
  const Scores: Record<string, number> = {};
  let sum = 0;
  let opinions = 0;
  for (const { name, score } of SCORERS) {
    const value = score(demand, node, context);
    Scores[name] = value ?? 0;
    sum += value ?? 0;
    if (value !== undefined) opinions++;
  }
  return { NodeID: node.ID, NormScore: sum / opinions, Scores };
}
