import type { NodeStub } from '../../model/nodes/node.ts';
import { type Column, printable, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import { formatId } from '../text/view.ts';

export interface NodeListView {
  readonly verbose?: boolean;
  /** Needs a list that was read with `?os=true`. */
  readonly os?: boolean;
  /** By node id. Adds a column. */
  readonly runningCounts?: ReadonlyMap<string, number>;
}

function nodeColumns({ verbose, os, runningCounts }: NodeListView): Column<NodeStub>[] {
  const when = (isWanted: unknown, ...columns: Column<NodeStub>[]): Column<NodeStub>[] => (isWanted ? columns : []);
  return [
    { title: 'ID', cell: ({ ID }) => formatId(ID, { verbose }) },
    { title: 'Node Pool', cell: ({ NodePool }) => printable(NodePool) },
    { title: 'DC', cell: ({ Datacenter }) => printable(Datacenter) },
    { title: 'Name', cell: ({ Name }) => printable(Name) },
    { title: 'Class', cell: ({ NodeClass }) => printable(NodeClass) },
    ...when(os, { title: 'OS', cell: ({ Attributes }) => printable(Attributes?.['os.name'] ?? '') }),
    ...when(
      verbose,
      { title: 'Address', cell: ({ Address }) => Address },
      { title: 'Version', cell: ({ Version }) => Version },
    ),
    { title: 'Drain', cell: ({ Drain }) => Drain },
    { title: 'Eligibility', cell: ({ SchedulingEligibility }) => formatStatus(SchedulingEligibility) },
    { title: 'Status', cell: ({ Status }) => formatStatus(Status) },
    ...when(runningCounts, { title: 'Running Allocs', cell: ({ ID }) => runningCounts?.get(ID) ?? 0 }),
  ];
}

export const formatNodes = (nodes: readonly NodeStub[], view: NodeListView = {}): string =>
  nodes.length > 0 ? table(nodes, nodeColumns(view)) : 'No nodes registered';
