import chalk from 'chalk';
import { sumBy } from '../../base/collections.ts';
import { MINUTE, type Nanos } from '../../base/time.ts';
import { hasEnded, isLive, isWanted } from '../../model/allocations/allocation.ts';
import { isStuck } from '../../model/allocations/stuck.ts';
import { isRestarting } from '../../model/allocations/task-state.ts';
import { shortId } from '../../model/record.ts';
import { healthOf } from '../../render/allocations/allocation-status.ts';
import { describeConcern, findingsIn } from '../../render/allocations/health.ts';
import { describeHoldUp, shownStatus } from '../../render/allocations/stuck.ts';
import { describeEvent, tellingEventOf } from '../../render/allocations/task-events.ts';
import { printable } from '../../render/text/layout.ts';
import { formatStatus } from '../../render/text/status.ts';
import { formatAge } from '../../render/text/units.ts';
import type { Row, WatchedAllocation } from '../model/model.ts';
import type { Room } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';

const RESTARTING = 'restarting';

const awaitsRestart = ({ TaskStates }: WatchedAllocation): boolean =>
  Object.values(TaskStates ?? {}).some(isRestarting);

function statusOf({ allocation }: Row): string {
  if (!isWanted(allocation) && !hasEnded(allocation) && !isStuck(allocation)) return 'stopping';
  const status = shownStatus(allocation);
  // To the API, one that keeps crashing is "pending", like one that has yet to start.
  return status === 'pending' && awaitsRestart(allocation) ? RESTARTING : status;
}

function statusCell(row: Row): string {
  const status = statusOf(row);
  return status === RESTARTING ? chalk.red(status) : formatStatus(status);
}

/** It has the same name as the allocation that it may replace. */
export const isCanary = ({ allocation }: Row): boolean => Boolean(allocation.DeploymentStatus?.Canary);

const ROLE: TableColumn<Row> = { title: 'ROLE', cell: (row) => (isCanary(row) ? 'canary' : '-'), optional: 5 };

function healthCell({ allocation }: Row): string {
  if (allocation.Health) return allocation.Health.Status;
  const health = healthOf(allocation.DeploymentStatus);
  // Nomad has only a deployment's verdict. It says nothing of an allocation that has stopped since.
  return health === 'unset' || (health === 'healthy' && !isLive(allocation)) ? '-' : health;
}

export function eventCell({ allocation }: Row): string {
  const [concern] = findingsIn(allocation.Health);
  if (concern && !awaitsRestart(allocation)) return describeConcern(concern);
  const last = tellingEventOf(allocation.TaskStates);
  return describeHoldUp(allocation) ?? (last ? describeEvent(last.event) : '-');
}

/** Seconds count for the first minute only, so that a quiet cluster is a still picture. */
export const coarseAge = (age: Nanos): string => formatAge(age < MINUTE ? age : age - (age % MINUTE));

const restartsOf = ({ allocation }: Row): number =>
  sumBy(Object.values(allocation.TaskStates ?? {}), (task) => task.Restarts);

const nameCell = ({ allocation, standing }: Row): string =>
  standing === 'failing' ? chalk.red(printable(allocation.Name)) : printable(allocation.Name);

const namespaceColumn = (title: string): TableColumn<Row> => ({
  title,
  cell: ({ allocation }) => allocation.Namespace,
  isName: true,
  least: 7,
});

/** At 80 columns, the id and the last event are only in the lines below the table. */
export const allocationColumns = (
  { spansNamespaces, hasCanaries }: { readonly spansNamespaces: boolean; readonly hasCanaries: boolean },
  usage: readonly TableColumn<Row>[],
  { columns }: Room,
): TableColumn<Row>[] => [
  {
    title: 'NAME',
    cell: nameCell,
    isName: true,
    least: Math.floor(columns / (spansNamespaces ? 7 : 5)),
    sort: { key: 'N', by: ({ allocation }) => allocation.Name },
  },
  ...(spansNamespaces ? [namespaceColumn(columns < 100 ? 'NS' : 'NAMESPACE')] : []),
  { title: 'ID', cell: ({ allocation }) => shortId(allocation.ID), optional: 6 },
  ...(hasCanaries ? [ROLE] : []),
  { title: 'NODE', cell: ({ allocation }) => printable(allocation.NodeName), isName: true, least: 10, optional: 4 },
  { title: 'STATUS', cell: statusCell, sort: { key: 'S', by: statusOf } },
  { title: 'HEALTH', cell: (row) => formatStatus(healthCell(row)), optional: 1 },
  {
    title: columns < 100 ? 'RST' : 'RESTARTS',
    cell: restartsOf,
    isFigure: true,
    optional: 2,
    sort: { key: 'T', name: 'restarts', by: restartsOf, descending: true },
  },
  {
    title: 'AGE',
    cell: ({ allocation }, now) => coarseAge(now - allocation.CreateTime),
    isFigure: true,
    optional: 3,
    sort: { key: 'A', by: ({ allocation }) => -allocation.CreateTime },
  },
  ...usage,
  { title: 'LAST EVENT', cell: eventCell, least: 20, optional: 7 },
];
