import chalk from 'chalk';
import { UserError } from '../../base/errors.ts';
import { fromTimestamp, type Nanos } from '../../base/time.ts';
import { plural } from '../../base/words.ts';
import type { Capacity } from '../../model/allocations/allocated-resources.ts';
import { shortId } from '../../model/record.ts';
import { printable } from '../../render/text/layout.ts';
import { formatBytes, MEBIBYTE } from '../../render/text/units.ts';
import { nodeActions } from '../actions/node.ts';
import { dotted } from '../cells.ts';
import { memoized } from '../memoized.ts';
import { allocationsElsewhere } from '../model/capacity.ts';
import type { Snapshot, WatchedNode } from '../model/model.ts';
import type { Binding, Page, Room } from '../pages/page.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { TablePage } from '../pages/table-page.ts';
import type { Session } from '../session.ts';
import { coarseAge } from './allocation-columns.ts';
import { allocationsPage } from './allocations.ts';
import { usageBar } from './bars.ts';
import { nameColumn, statusColumn, textColumn } from './columns.ts';
import { describeBinding, ofNode } from './describe.ts';
import { Loader } from './loader.ts';
import { type NodeRow, nodeRows, type Tenant } from './node-rows.ts';

const OTHER_NAMESPACES_EVERY_MS = 5000;

function nodeColumns({ columns }: Room): TableColumn<NodeRow>[] {
  const usage = (title: string, kind: keyof Capacity, key?: string): TableColumn<NodeRow> => ({
    title,
    cell: ({ node, held }) => usageBar(held[kind], node.capacity?.[kind] ?? 0, columns < 140 ? 8 : 20),
    sort: key
      ? { key, by: ({ node, held }) => held[kind] / (node.capacity?.[kind] || 1), descending: true }
      : undefined,
  });
  return [
    nameColumn('NAME', ({ node }) => node.Name),
    { title: 'ID', cell: ({ node }) => shortId(node.ID), optional: 2 },
    textColumn('DC', ({ node }) => node.Datacenter, { optional: 1 }),
    textColumn('POOL', ({ node }) => node.NodePool, { optional: 3 }),
    textColumn('CLASS', ({ node }) => node.NodeClass, { optional: 5 }),
    statusColumn(({ condition }) => condition),
    { title: 'ALLOCS', cell: ({ allocations }) => allocations, isFigure: true },
    usage('CPU', 'cpuMhz', 'C'),
    usage('MEMORY', 'memoryMb', 'M'),
    { ...usage('DISK', 'diskMb'), optional: 4 },
  ];
}

/** What can be done with the selected node. */
const nodeBindings = (session: Session, node: WatchedNode): Binding[] => [
  {
    keys: ['enter'],
    label: 'allocations',
    run: () => session.open(allocationsPage(session, { title: node.Name, only: ({ NodeID }) => NodeID === node.ID })),
  },
  describeBinding(session, node.Name, ofNode(node.ID)),
  ...nodeActions(session, node),
];

export function nodesPage(session: Session): Page {
  // A node is shared by all namespaces, and the model knows only the one on show.
  let others: readonly Tenant[] = [];
  const loader = session.api.spansNamespaces
    ? undefined
    : new Loader(
        session,
        async (signal) => (others = await allocationsElsewhere(session.api, signal)),
        OTHER_NAMESPACES_EVERY_MS,
      );
  const rowsOf = memoized((nodes: Snapshot['nodes'], rows: Snapshot['rows'], elsewhere: readonly Tenant[]) =>
    nodeRows(nodes ?? [], [...rows.map(({ allocation }) => allocation), ...elsewhere]),
  );
  return new TablePage<NodeRow>(session, {
    title: 'nodes',
    rows: () => rowsOf(session.model.snapshot().nodes, session.model.snapshot().rows, others),
    idOf: ({ node }) => node.ID,
    recordOf: ({ node }) => node,
    columns: nodeColumns,
    empty: () => emptyLines(session),
    detail: (row, now) => [describeHeld(row), describeDrain(row, now)],
    status: () => (loader?.status() ? `· other namespaces ${loader.status()}` : ''),
    isFailing: ({ condition }) => condition.tone === 'bad',
    hasActions: true,
    rowBindings: ({ node }) => nodeBindings(session, node),
    failure: () => (session.model.snapshot().nodes ? loader?.failure() : mayNotReadNodes()),
    close: loader?.close,
  });
}

function describeHeld({ node: { capacity }, held }: NodeRow): string {
  if (!capacity) return '';
  const bytes = (kind: keyof Capacity): string =>
    `${formatBytes(held[kind] * MEBIBYTE)} of ${formatBytes(capacity[kind] * MEBIBYTE)}`;
  const amounts = [`${held.cpuMhz} of ${capacity.cpuMhz} MHz`, bytes('memoryMb'), `${bytes('diskMb')} of disk`];
  return `${chalk.bold('Reserved')}  ${dotted(...amounts)}`;
}

function describeDrain(
  { node: { Drain, LastDrain, SchedulingEligibility }, allocations }: NodeRow,
  now: Nanos,
): string {
  const since = (timestamp: string | undefined): string => coarseAge(now - (fromTimestamp(timestamp) ?? now));
  const message = printable(LastDrain?.Meta?.message ?? '');
  if (Drain)
    return dotted(
      chalk.magenta(`Draining for ${since(LastDrain?.StartedAt)}`),
      `${plural(allocations, 'allocation')} left`,
      message,
    );
  if (SchedulingEligibility === 'eligible') return '';
  const drained = LastDrain?.Status === 'complete' && dotted(`last drained ${since(LastDrain.UpdatedAt)} ago`, message);
  return dotted(chalk.magenta('It takes no new work'), drained);
}

const NEEDED_POLICY = 'node { policy = "read" }';

const mayNotReadNodes = (): UserError =>
  new UserError('This token may not read nodes.', {
    code: 'forbidden',
    next: `Its policy would need: ${NEEDED_POLICY}`,
  });

function emptyLines({ model, api }: Session): string[] {
  if (!model.snapshot().nodes)
    return ['This token may not read nodes. Its policy would need:', '', chalk.cyan(`  ${NEEDED_POLICY}`)];
  if (!api.endpoint.isLocal) return ['No node has joined this cluster.'];
  return ['The cluster has no node. Add one with:', '', chalk.cyan('  nomadish node add')];
}
