import { sumBy } from '../../base/collections.ts';
import type { Spread } from '../../jobspec/types.ts';
import type { Node } from '../../model/nodes/node.ts';
import type { Census } from './census.ts';
import { resolveTarget } from './constraints.ts';
import type { Demand } from './demand.ts';

/** A node's value for each of a group's `spread` blocks. */
export type SpreadValues = readonly (string | undefined)[];

type Counts = ReturnType<Census['byProperty']>;
type ValueScorer = (value: string) => number;

const WORST = -1;
/** The target that stands for all values that have none of their own. */
const THE_REST = '*';

export const spreadValuesOf = ({ spreads }: Demand, node: Node): SpreadValues =>
  spreads.map(({ Attribute }) => resolveTarget(Attribute, node));

/** How much one more allocation would do for the group's `spread` blocks. It holds until the census changes. */
export function spreadScorer({ spreads, group }: Demand, census: Census): (values: SpreadValues) => number {
  const totalWeight = sumBy(spreads, ({ Weight }) => Weight);
  const scorers = spreads.map((spread) => {
    const counts = census.byProperty(group.Name, spread.Attribute);
    return spread.SpreadTarget?.length ? towardsTargets(spread, counts, group.Count, totalWeight) : evenly(counts);
  });
  return (values) => {
    let sum = 0;
    for (let at = 0; at < scorers.length; at++) {
      const value = values[at];
      sum += value === undefined ? WORST : (scorers[at] as ValueScorer)(value);
    }
    return sum;
  };
}

/**
 * Nodes for which this is the same get the same spread score, until something comes to one of them or leaves it.
 * A value that one node has alone stands by its count, so that a spread over every node does not set each apart.
 */
export const standingOf = ({ spreads, group }: Demand, values: SpreadValues, census: Census): unknown[] =>
  spreads.map(({ Attribute, SpreadTarget }, at) => {
    const value = values[at];
    if (value === undefined || census.nodesWith(Attribute, value) > 1) return value;
    const hasTarget = SpreadTarget?.some(({ Value }) => Value === value);
    return hasTarget ? value : census.withProperty(group.Name, Attribute, value);
  });

/** The part of its target that a value would still lack, which is negative once it has too many. */
function towardsTargets(spread: Spread, counts: Counts, groupCount: number, totalWeight: number): ValueScorer {
  const percents = new Map(spread.SpreadTarget?.map(({ Value, Percent }) => [Value, Percent]));
  const percentOfRest = percents.get(THE_REST) ?? 100 - sumBy(percents.values(), (percent) => percent);
  const usedByRest = counts.total - counts.of(undefined) - sumBy(percents.keys(), (value) => counts.of(value));
  return (value) => {
    const wanted = (groupCount * (percents.get(value) ?? percentOfRest)) / 100;
    const used = percents.has(value) ? counts.of(value) : usedByRest;
    return wanted > 0 ? ((wanted - used - 1) / wanted) * (spread.Weight / totalWeight) : WORST;
  };
}

/** Favours a value that has none, then those that have the fewest. As in Nomad, the block's weight plays no part. */
function evenly(counts: Counts): ValueScorer {
  const levels = counts.levels();
  if (levels.length === 0) return () => 0;
  const [least, most] = [Math.min(...levels), Math.max(...levels)];
  return (value) => {
    const count = counts.of(value);
    if (count !== least) return (least - count) / least;
    return least === most ? WORST : (most - least) / least;
  };
}
