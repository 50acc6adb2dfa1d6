import chalk from 'chalk';
import { groupBy } from '../base/collections.ts';
import type { Nanos } from '../base/time.ts';
import { plural } from '../base/words.ts';
import { acceptsWork } from '../model/node.ts';
import { printable } from '../render/layout.ts';
import { formatAge } from '../render/units.ts';
import type { Snapshot } from './model.ts';
import type { Subject } from './session.ts';

export const headline = ({ name }: Subject): string => `${chalk.bold('nomadish')}${chalk.dim(' · ')}${name}`;

export function countsLine({ rows, jobs, nodes }: Snapshot): string {
  const byStanding = groupBy(rows, ({ standing }) => standing);
  const [failing = 0, pending = 0, running = 0] = (['failing', 'pending', 'running'] as const).map(
    (standing) => byStanding.get(standing)?.length,
  );
  return [
    nodes && nodeCounts(nodes),
    plural(jobs.filter(({ Stop }) => !Stop).length, 'job'),
    `${running} running`,
    pending > 0 && chalk.yellow(`${pending} pending`),
    failing > 0 && chalk.red(`${failing} failing`),
  ]
    .filter(Boolean)
    .join(chalk.dim(' · '));
}

function nodeCounts(nodes: NonNullable<Snapshot['nodes']>): string {
  const draining = nodes.filter(({ Drain }) => Drain).length;
  return `${nodes.filter(acceptsWork).length}/${plural(nodes.length, 'node')} ready${draining ? chalk.yellow(`, ${draining} draining`) : ''}`;
}

export const staleLine = ({ stale }: Snapshot, now: Nanos): string =>
  stale ? chalk.yellow(`Stale for ${formatAge(now - stale.since)}, reconnecting. ${printable(stale.reason)}`) : '';
