import chalk from 'chalk';
import { shortId } from '../model/record.ts';
import { printable } from '../render/layout.ts';
import type { Suggest } from '../render/shell.ts';
import { describeHoldUp } from '../render/stuck.ts';
import { describeEvent, tellingEventOf } from '../render/task-events.ts';
import { allocationActions } from './actions/allocation.ts';
import { allocationColumns } from './allocation-columns.ts';
import { logBindings } from './logs/log-page.ts';
import { memoized } from './memoized.ts';
import type { Row, Snapshot, WatchedAllocation } from './model.ts';
import type { Binding, Page } from './page.ts';
import type { Session, Subject } from './session.ts';
import { TablePage } from './table-page.ts';
import { causeBinding } from './views/cause.ts';
import { describeBinding, ofAllocation } from './views/describe.ts';
import { tasksBinding } from './views/tasks.ts';

export interface AllocationsSpec {
  readonly title?: string;
  /** Such as those of one job, or of one node. */
  readonly only?: (allocation: WatchedAllocation) => boolean;
}

export const liveRows = (rows: readonly Row[]): Row[] => rows.filter(({ standing }) => standing !== 'ended');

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
  return new TablePage<Row>(session, {
    title,
    rows: () => rowsOf(session.model.snapshot().rows, showsEnded),
    idOf: ({ allocation }) => allocation.ID,
    recordOf: ({ allocation }) => allocation,
    columns: allocationColumns(session.api.spansNamespaces),
    empty: () =>
      only
        ? [`No allocation of ${printable(title)} is ${showsEnded ? 'known' : 'live'}.`]
        : emptyLines(session.model.snapshot(), session.suggest),
    detail: (row) => detailLines(row, session.subject),
    status: () => (showsEnded ? 'in all' : 'live'),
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
    return ['No allocation is live. See how the jobs are with:', '', chalk.cyan(`  ${suggest('job status')}`)];
  return [
    'Nothing runs here yet. Write a job file and run it:',
    '',
    chalk.cyan('  nomadish job init'),
    chalk.cyan(`  ${suggest('job run', 'example.nomad.hcl')}`),
  ];
}
