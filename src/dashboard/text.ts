import chalk from 'chalk';
import { groupBy } from '../base/collections.ts';
import type { Nanos } from '../base/time.ts';
import { plural } from '../base/words.ts';
import { acceptsWork } from '../model/node.ts';
import { shortId } from '../model/record.ts';
import { paragraphs, printable, table } from '../render/layout.ts';
import type { Suggest, SuggestFor } from '../render/shell.ts';
import { describeHoldUp } from '../render/stuck.ts';
import { describeEvent, tellingEventOf } from '../render/task-events.ts';
import { formatAge } from '../render/units.ts';
import { allocationColumns, widthsOf } from './columns.ts';
import { BINDINGS } from './keys.ts';
import type { Row, Snapshot } from './model.ts';

/** Which cluster is shown. */
export interface Subject {
  readonly name: string;
  readonly suggest: Suggest;
  readonly suggestFor: SuggestFor;
  /** Whether it is shown with all of its namespaces. */
  readonly spansNamespaces?: boolean;
}

export const liveRows = (rows: readonly Row[]): Row[] => rows.filter(({ standing }) => standing !== 'ended');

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

/** What last happened to an allocation, or why it failed, and the command that tells more. */
export function detailLines({ allocation, standing }: Row, { suggestFor }: Subject): [string, string] {
  const suggest = suggestFor(allocation);
  const latest = tellingEventOf(allocation.TaskStates);
  const id = shortId(allocation.ID);
  const holdUp = describeHoldUp(allocation);
  if (holdUp) return [holdUp, chalk.cyan(suggest('alloc status', id))];
  const hasLogsToRead = latest && (standing === 'failing' || allocation.ClientStatus === 'failed');
  return [
    latest
      ? `${chalk.bold(printable(`${latest.task}: ${latest.event.Type}`))}  ${describeEvent(latest.event)}`
      : 'No events yet',
    chalk.cyan(hasLogsToRead ? suggest('alloc logs', ['-stderr'], id, latest.task) : suggest('alloc status', id)),
  ];
}

export function emptyLines({ jobs }: Snapshot, { suggest }: Subject): string[] {
  if (jobs.length > 0)
    return ['No allocation is live. See how the jobs are with:', '', chalk.cyan(`  ${suggest('job status')}`)];
  return [
    'Nothing runs here yet. Write a job file and run it:',
    '',
    chalk.cyan('  nomadish job init'),
    chalk.cyan(`  ${suggest('job run', 'example.nomad.hcl')}`),
  ];
}

export const helpLine = (): string =>
  BINDINGS.flatMap(({ help }) => (help ? [`${chalk.bold(help[0])} ${chalk.dim(help[1])}`] : [])).join('   ');

/** The dashboard as plain lines, for when there is no terminal. Nothing is cut short. */
export function formatSnapshot(snapshot: Snapshot, subject: Subject, now: Nanos): string {
  const rows = liveRows(snapshot.rows);
  const columns = allocationColumns(widthsOf(rows, subject.spansNamespaces), Number.POSITIVE_INFINITY, now);
  return paragraphs(
    `${headline(subject)}\n${countsLine(snapshot)}`,
    rows.length > 0 ? table(rows, columns) : emptyLines(snapshot, subject).join('\n'),
  );
}
