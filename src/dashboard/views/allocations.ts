import chalk from 'chalk';
import { shortId } from '../../model/record.ts';
import { describeHoldUp } from '../../render/allocations/stuck.ts';
import { describeEvent, tellingEventOf } from '../../render/allocations/task-events.ts';
import { printable } from '../../render/text/layout.ts';
import type { Suggest } from '../../render/text/shell.ts';
import { allocationActions } from '../actions/allocation.ts';
import { dotted } from '../cells.ts';
import { logBindings } from '../logs/log-page.ts';
import { memoized } from '../memoized.ts';
import { reservedBy } from '../model/capacity.ts';
import { CheckWatch } from '../model/check-watch.ts';
import type { Row, Snapshot, WatchedAllocation } from '../model/model.ts';
import type { Binding, Page } from '../pages/page.ts';
import { type Listing, TablePage } from '../pages/table-page.ts';
import type { Session, Subject } from '../session.ts';
import { allocationColumns, isCanary } from './allocation-columns.ts';
import { causeBinding } from './cause.ts';
import { describeBinding, ofAllocation } from './describe.ts';
import { tasksBinding } from './tasks.ts';
import { BY_CPU, BY_MEMORY, type Usage, usageColumns } from './usage-columns.ts';

export interface AllocationsSpec {
  readonly title?: string;
  /** Such as those of one job, or of one node. */
  readonly only?: (allocation: WatchedAllocation) => boolean;
}

/** An order by use needs figures of rows that are out of view. It has them of this many. */
const MAX_RANKED = 200;

const isRunning = ({ allocation }: Row): boolean => allocation.ClientStatus === 'running';

const liveRows = (rows: readonly Row[]): Row[] => rows.filter(({ standing }) => standing !== 'ended');

/** What can be done with the selected allocation. */
const allocationBindings = (session: Session, { allocation }: Row): Binding[] => [
  tasksBinding(session, allocation),
  ...logBindings(session, { allocation }),
  causeBinding(session, allocation),
  describeBinding(session, allocation.Name, ofAllocation(allocation)),
  ...allocationActions(session, allocation),
];

export function allocationsPage(session: Session, { title = 'allocations', only }: AllocationsSpec = {}): Page {
  // Of a finished job, the ended ones are all that there is to see.
  const atFirst = only ? session.model.snapshot().rows.filter(({ allocation }) => only(allocation)) : [];
  let showsEnded = atFirst.length > 0 && liveRows(atFirst).length === 0;
  const rowsOf = memoized((all: readonly Row[], withEnded: boolean) =>
    (withEnded ? all : liveRows(all)).filter(({ allocation }) => only?.(allocation) ?? true),
  );
  const rows = (): readonly Row[] => rowsOf(session.model.snapshot().rows, showsEnded);
  const anyCanary = memoized((shown: readonly Row[]) => shown.some(isCanary));
  const { statistics } = session;
  const usage: Usage<Row> = {
    statistics,
    samplesOf: (row) => (isRunning(row) ? statistics.samplesOf(row.allocation.ID) : []),
    reservedBy: ({ allocation }) => reservedBy(allocation),
  };
  const checks = new CheckWatch(session);
  let ranksSome = false;
  const measure = (inView: readonly Row[], { kept, sortKey }: Listing<Row>): void => {
    const ranked = sortKey === BY_CPU || sortKey === BY_MEMORY ? kept.filter(isRunning) : [];
    ranksSome = ranked.length > MAX_RANKED;
    const wanted = new Set([...inView.filter(isRunning), ...ranked.slice(0, MAX_RANKED)]);
    checks.want(inView.filter(isRunning).map(({ allocation }) => allocation.ID));
    statistics.want([...wanted].map(({ allocation }) => allocation));
  };
  return new TablePage<Row>(session, {
    title,
    rows,
    idOf: ({ allocation }) => allocation.ID,
    recordOf: ({ allocation }) => allocation,
    columns: (room) =>
      allocationColumns(
        { spansNamespaces: session.api.spansNamespaces, hasCanaries: anyCanary(rows()) },
        room.columns < Infinity ? usageColumns(usage, room) : [],
        room,
      ),
    isFailing: ({ standing }) => standing === 'failing',
    onShow: measure,
    empty: () =>
      only
        ? [`No allocation of ${printable(title)} is ${showsEnded ? 'known' : 'live'}.`]
        : emptyLines(session.model.snapshot(), session.suggest),
    detail(row) {
      const [latest, command] = detailLines(row, session.subject);
      return [dotted(isCanary(row) && chalk.bold('Canary'), latest), command];
    },
    status: () => (showsEnded ? 'in all' : 'live') + (ranksSome ? ` · only ${MAX_RANKED} ranked` : ''),
    hasActions: true,
    rowBindings: (row) => allocationBindings(session, row),
    bindings: () => [
      { keys: ['a'], label: showsEnded ? 'live only' : 'ended too', run: () => (showsEnded = !showsEnded) },
    ],
  });
}

/** What last happened to an allocation, or why it failed, and the command that tells more. */
function detailLines({ allocation, standing }: Row, { suggestFor }: Subject): [string, string] {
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

export function emptyLines({ jobs }: Snapshot, suggest: Suggest): string[] {
  if (jobs.length > 0)
    return [
      `No allocation is live. ${chalk.cyan('a')} shows those that have ended, and ${chalk.cyan(':jobs')} how the jobs are.`,
    ];
  return [
    'Nothing runs here yet. Write a job file and run it:',
    '',
    chalk.cyan('  nomadish job init'),
    chalk.cyan(`  ${suggest('job run', 'example.nomad.hcl')}`),
  ];
}
