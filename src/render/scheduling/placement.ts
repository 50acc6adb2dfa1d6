import { sortedEntries } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import type { NodeScore, PlacementFailures, PlacementMetrics } from '../../model/scheduling/placement.ts';
import { indent, printable, table } from '../text/layout.ts';

/** Why nodes were passed over, one reason a line, in the words that Nomad's users search for. */
export function placementReasons(metrics: PlacementMetrics): string[] {
  const nodes = (count: number): string => `${count} nodes`;
  return [
    ...(metrics.NodesEvaluated === 0 ? ['No nodes were eligible for evaluation'] : []),
    ...sortedEntries(metrics.NodesAvailable).flatMap(([datacenter, count]) =>
      count === 0 ? [`No nodes are available in datacenter "${datacenter}"`] : [],
    ),
    ...sortedEntries(metrics.ClassFiltered).map(
      ([name, count]) => `Class "${name}": ${nodes(count)} excluded by filter`,
    ),
    ...sortedEntries(metrics.ConstraintFiltered).map(
      ([constraint, count]) => `Constraint ${JSON.stringify(constraint)}: ${nodes(count)} excluded by filter`,
    ),
    ...(metrics.NodesExhausted > 0 ? [`Resources exhausted on ${nodes(metrics.NodesExhausted)}`] : []),
    ...sortedEntries(metrics.ClassExhausted).map(([name, count]) => `Class "${name}" exhausted on ${nodes(count)}`),
    ...sortedEntries(metrics.DimensionExhausted).map(
      ([name, count]) => `Dimension "${name}" exhausted on ${nodes(count)}`,
    ),
    ...(metrics.QuotaExhausted ?? []).map((limit) => `Quota limit hit "${limit}"`),
  ].map(printable);
}

export const formatPlacementMetrics = (metrics: PlacementMetrics): string =>
  placementReasons(metrics)
    .map((reason) => `* ${reason}`)
    .join('\n');

function formatPlacementFailure(group: string, metrics: PlacementMetrics): string {
  const failed = plural(metrics.CoalescedFailures + 1, 'allocation');
  return `Task Group "${printable(group)}" (failed to place ${failed}):\n${indent(formatPlacementMetrics(metrics))}`;
}

/** A paragraph for each group. */
export const formatPlacementFailures = (failures: PlacementFailures): string =>
  sortedEntries(failures)
    .map(([group, metrics]) => formatPlacementFailure(group, metrics))
    .join('\n\n');

/** How the best nodes scored. Empty if none was scored. */
export function formatScores({ ScoreMetaData }: PlacementMetrics): string {
  if (!ScoreMetaData?.length) return '';
  const scorers = [...new Set(ScoreMetaData.flatMap(({ Scores }) => Object.keys(Scores)))].sort();
  const rounded = (score = 0): number => Number(score.toPrecision(3));
  return table(ScoreMetaData, [
    { title: 'Node', cell: ({ NodeID }) => NodeID },
    ...scorers.map((title) => ({ title, cell: ({ Scores }: NodeScore) => rounded(Scores[title]) })),
    { title: 'final score', cell: ({ NormScore }) => rounded(NormScore) },
  ]);
}
