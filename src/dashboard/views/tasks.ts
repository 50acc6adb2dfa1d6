import chalk from 'chalk';
import { fromTimestamp, type Nanos, SECOND } from '../../base/time.ts';
import type { TaskEvent, TaskState } from '../../model/allocations/task-state.ts';
import { describeEvent, tellingEventOf } from '../../render/allocations/task-events.ts';
import { printable, table } from '../../render/text/layout.ts';
import { formatAgo, formatBytes } from '../../render/text/units.ts';
import { taskActions } from '../actions/allocation.ts';
import { logBindings } from '../logs/log-page.ts';
import { memoized } from '../memoized.ts';
import type { WatchedAllocation } from '../model/model.ts';
import { type Sample, sampleOf } from '../model/statistics.ts';
import type { Binding, Page } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import { TextPage } from '../pages/text-page.ts';
import type { Session } from '../session.ts';
import { causeBinding } from './cause.ts';
import { ageColumn, nameColumn, statusColumn, textColumn } from './columns.ts';
import { describeBinding, ofTask } from './describe.ts';
import { type TaskRow, taskRows } from './task-rows.ts';

const COLLECTED = 'This allocation has been collected.';

const eventOf = ({ name, state }: TaskRow): TaskEvent | undefined => state && tellingEventOf({ [name]: state })?.event;
const runs = ({ condition }: TaskRow): boolean => condition.tone === 'good';
const restartsOf = ({ state }: TaskRow): number => state?.Restarts ?? 0;

function lastEventOf(row: TaskRow): string | undefined {
  const event = eventOf(row);
  return event && describeEvent(event);
}

function taskColumns(useOf: (row: TaskRow) => Sample | undefined): TableColumn<TaskRow>[] {
  const figure = (title: string, optional: number, format: (sample: Sample) => string): TableColumn<TaskRow> => ({
    title,
    cell(row) {
      const sample = useOf(row);
      return sample ? format(sample) : '-';
    },
    isFigure: true,
    optional,
  });
  return [
    nameColumn('TASK', ({ name }) => name),
    textColumn('PHASE', ({ phase }) => phase, { optional: 3 }),
    statusColumn(({ condition }) => condition, 'STATE'),
    { title: 'RESTARTS', cell: restartsOf, isFigure: true, sort: { key: 'T', by: restartsOf, descending: true } },
    ageColumn(({ state }) => fromTimestamp(state?.StartedAt)),
    figure('CPU', 2, ({ cpuMhz }) => `${Math.round(cpuMhz)} MHz`),
    figure('MEMORY', 1, ({ memoryBytes }) => formatBytes(memoryBytes)),
    textColumn('LAST EVENT', lastEventOf, { least: 16 }),
  ];
}

export const tasksBinding = (session: Session, allocation: WatchedAllocation): Binding => ({
  keys: ['enter'],
  label: 'tasks',
  run: () => session.open(tasksPage(session, allocation)),
});

/** What can be done with the selected task. */
const taskBindings = (session: Session, { allocation, name }: TaskRow): Binding[] => [
  { keys: ['enter'], label: 'events', run: () => session.open(taskEventsPage(session, allocation.ID, name)) },
  ...logBindings(session, { allocation, task: name }),
  causeBinding(session, allocation),
  describeBinding(session, name, ofTask(allocation, name)),
  ...taskActions(session, allocation, name),
];

function tasksPage(session: Session, { ID, Name, Namespace }: WatchedAllocation): Page {
  const { model, statistics } = session;
  const rowsOf = memoized(taskRows);
  const useOf = (row: TaskRow): Sample | undefined => {
    const usage = runs(row) ? statistics.latestOf(ID)?.Tasks?.[row.name] : undefined;
    return usage && sampleOf(usage.ResourceUsage);
  };
  return new TablePage<TaskRow>(session, {
    title: Name,
    rows: () => rowsOf(model.allocation(ID)?.allocation),
    idOf: ({ name }) => name,
    recordOf: ({ name, state }) => ({ Name: name, ...state }),
    columns: taskColumns(useOf),
    empty: () => [COLLECTED],
    detail: detailLines,
    hasActions: true,
    rowBindings: (row) => taskBindings(session, row),
    onShow: (rows) => statistics.want(rows.some(runs) ? [{ ID, Namespace }] : []),
  });
}

function detailLines(row: TaskRow, now: Nanos): string[] {
  const event = eventOf(row);
  if (!event) return ['No events yet'];
  return [`${chalk.bold(printable(event.Type))}  ${chalk.dim(formatAgo(event.Time, now))}`, describeEvent(event)];
}

function taskEventsPage(session: Session, id: string, task: string): Page {
  const load = (): string => {
    const row = session.model.allocation(id);
    return row ? formatEvents(row.allocation.TaskStates?.[task], session.clock.now()) : COLLECTED;
  };
  return new TextPage(session, { title: task, load, refreshEvery: SECOND });
}

const formatEvents = (state: TaskState | undefined, now: Nanos): string =>
  state?.Events?.length
    ? table(state.Events.toReversed(), [
        { title: chalk.bold('WHEN'), cell: ({ Time }) => formatAgo(Time, now) },
        { title: chalk.bold('TYPE'), cell: ({ Type }) => printable(Type) },
        { title: chalk.bold('DESCRIPTION'), cell: describeEvent },
      ])
    : 'No events yet: its node has not taken it up.';
