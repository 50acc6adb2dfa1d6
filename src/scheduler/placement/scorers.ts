import { sumBy } from '../../base/collections.ts';
import { capacityOf, type Node } from '../../model/nodes/node.ts';
import type { NodeScore } from '../../model/scheduling/placement.ts';
import { capacityWantedOn } from './cores.ts';
import type { Demand } from './demand.ts';
import type { Occupancy } from './filters.ts';
import { spreadScorer, spreadValuesOf } from './spread.ts';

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

const slack = (taken: number, total: number): number => 10 ** (1 - taken / (total || 1));

/** 0 for a node left empty, 1 for one left with no CPU and no memory. The `spread` algorithm turns that round. */
const binPack: Scorer = {
  name: 'binpack',
  score(demand, node, { ledger }) {
    const wanted = capacityWantedOn(demand, node);
    const total = capacityOf(node);
    const used = ledger.usedOn(node.ID);
    const cpuSlack = slack(used.cpuMhz + wanted.cpuMhz, total.cpuMhz);
    const memorySlack = slack(used.memoryMb + wanted.memoryMb, total.memoryMb);
    const fullness = Math.min(1, Math.max(0, (20 - cpuSlack - memorySlack) / 18));
    return demand.config.SchedulerAlgorithm === 'spread' ? 1 - fullness : fullness;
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

/** The weights of the affinities that the node meets, as a part of all weights. */
const nodeAffinity: Scorer = {
  name: 'node-affinity',
  score({ affinities }, node) {
    const met = sumBy(affinities, ({ weight, isMetBy }) => (isMetBy(node) ? weight : 0));
    return met === 0 ? undefined : met / sumBy(affinities, ({ weight }) => Math.abs(weight));
  },
};

const SCORERS: readonly Scorer[] = [binPack, jobAntiAffinity, reschedulePenalty, nodeAffinity];

/** A node's score apart from `spread`, which is the one part that placements on other nodes can change. */
export interface Rating {
  /** The mean over the scorers that have an opinion. */
  readonly score: NodeScore;
  readonly opinions: number;
}

export function rateNode(demand: Demand, node: Node, context: ScoreContext): Rating {
  const Scores: Record<string, number> = {};
  let sum = 0;
  let opinions = 0;
  for (const { name, score } of SCORERS) {
    const value = score(demand, node, context);
    Scores[name] = value ?? 0;
    sum += value ?? 0;
    if (value !== undefined) opinions++;
  }
  return { score: { NodeID: node.ID, NormScore: sum / opinions, Scores }, opinions };
}

/** A spread score of zero is no opinion. */
export const meanWithSpread = ({ score, opinions }: Rating, spread: number): number =>
  spread === 0 ? score.NormScore : (score.NormScore * opinions + spread) / (opinions + 1);

export function withSpread(rating: Rating, spread: number): NodeScore {
  if (spread === 0) return rating.score;
  const { NodeID, Scores } = rating.score;
  return { NodeID, NormScore: meanWithSpread(rating, spread), Scores: { 'allocation-spread': spread, ...Scores } };
}

/** One node's whole score, with each part by name. */
export const scoreNode = (demand: Demand, node: Node, context: ScoreContext): NodeScore =>
  withSpread(rateNode(demand, node, context), spreadScorer(demand, context.census)(spreadValuesOf(demand, node)));

/** Where the node is given, as for a system job, there is nothing to weigh against how full it is. */
export function scoreBoundNode(demand: Demand, node: Node, context: ScoreContext): NodeScore {
  const NormScore = binPack.score(demand, node, context) ?? 0;
  return { NodeID: node.ID, NormScore, Scores: { [binPack.name]: NormScore } };
}
