import chalk from 'chalk';
import type { Nanos } from '../base/time.ts';
import { plural } from '../base/words.ts';
import type { Rehearsal } from '../model/cluster/rehearsal.ts';
import { acceptsWork } from '../model/nodes/node.ts';
import { ALL_NAMESPACES, DEFAULT_NAMESPACE } from '../model/record.ts';
import { formatRehearsalBanner, rehearsalBadge } from '../render/cluster/rehearsal.ts';
import { printable } from '../render/text/layout.ts';
import { formatAge } from '../render/text/units.ts';
import { clamp, dotted } from './cells.ts';
import { gauge } from './gauges.ts';
import { memoized } from './memoized.ts';
import { type Amounts, allocatedTo, offeredBy, total } from './model/capacity.ts';
import type { Row, Snapshot, WatchedNode } from './model/model.ts';
import { rolloutsInBrief } from './views/rollouts.ts';
import { unplacedLine } from './views/unplaced.ts';

export interface Heading {
  readonly cluster: string;
  readonly namespace: string | undefined;
  readonly isReadOnly?: boolean;
  readonly rehearsal?: Rehearsal | undefined;
  readonly snapshot: Snapshot;
  /** What the other namespaces have allocated. */
  readonly elsewhere: Amounts;
}

const tally = memoized((rows: readonly Row[]) => {
  const counts = { failing: 0, pending: 0, running: 0, ended: 0 };
  for (const { standing } of rows) counts[standing]++;
  return { ...counts, allocated: allocatedTo(rows.map(({ allocation }) => allocation)) };
});

/** Which cluster this is, how it is, and how full. A snapshot has no screen, and so a `width` of 0. */
export function headerLines(heading: Heading, width: number, now: Nanos): string[] {
  const { snapshot } = heading;
  const top = staleLine(snapshot, now) ?? headline(heading);
  const banner = heading.rehearsal ? formatRehearsalBanner(heading.rehearsal) : '';
  return [top, banner, countsLine(snapshot), capacityLine(heading, width), unplacedLine(snapshot, width > 0)].filter(
    Boolean,
  );
}

export const briefHeader = ({ snapshot, rehearsal }: Heading, now: Nanos): string =>
  dotted(rehearsal && rehearsalBadge(), staleLine(snapshot, now) ?? countsLine(snapshot));

const headline = ({ cluster, namespace, isReadOnly }: Heading): string =>
  dotted(
    chalk.bold('nomadish'),
    cluster,
    namespace === ALL_NAMESPACES ? 'all namespaces' : `namespace ${printable(namespace || DEFAULT_NAMESPACE)}`,
    isReadOnly && 'read-only',
  );

const staleLine = ({ stale }: Snapshot, now: Nanos): string | undefined =>
  stale &&
  `${chalk.red.inverse(`Stale for ${formatAge(now - stale.since)}, reconnecting.`)} ${printable(stale.reason)}`;

const rollouts = memoized(rolloutsInBrief);

function countsLine({ rows, jobs, nodes, deployments }: Snapshot): string {
  const { running, pending, failing } = tally(rows);
  return dotted(
    nodes && nodeCounts(nodes),
    plural(jobs.filter(({ Stop }) => !Stop).length, 'job'),
    `${running} running`,
    pending > 0 && `${pending} pending`,
    failing > 0 && chalk.red.bold(`${failing} failing`),
    rollouts(jobs, deployments),
  );
}

function nodeCounts(nodes: readonly WatchedNode[]): string {
  const draining = nodes.filter(({ Drain }) => Drain).length;
  return `${nodes.filter(acceptsWork).length}/${plural(nodes.length, 'node')} ready${draining ? chalk.bold(`, ${draining} draining`) : ''}`;
}

const RESOURCES = [
  { label: 'CPU', amount: 'cpuMhz', unit: 'GHz', perUnit: 1000 },
  { label: 'MEM', amount: 'memoryMb', unit: 'GiB', perUnit: 1024 },
] as const;

function capacityLine({ snapshot: { rows, nodes }, elsewhere }: Heading, width: number): string {
  const allocated = total([tally(rows).allocated, elsewhere]);
  const offered = offeredBy(nodes ?? []);
  const gaugeWidth = clamp(Math.floor((width - 64) / 2), 0, 20);
  const parts = RESOURCES.map(({ label, amount, unit, perUnit }) => {
    const inUnits = (value: number): string => (value / perUnit).toFixed(value < 100 * perUnit ? 1 : 0);
    const [used, all] = [allocated[amount], offered[amount]];
    if (all === 0) return `${label} ${inUnits(used)} ${unit}`;
    const share = `${gauge(used / all, gaugeWidth)} ${Math.round((100 * used) / all)}%`.trim();
    return `${label} ${share} ${inUnits(used)}/${inUnits(all)} ${unit}`;
  });
  return `${parts.join('   ')} ${chalk.dim('allocated')}`;
}
