import type { AllocationStub } from '../../model/allocations/allocation.ts';
import { type Column, printable, table } from '../text/layout.ts';
import { formatStatus } from '../text/status.ts';
import type { View } from '../text/view.ts';
import { formatId, formatWhen } from '../text/view.ts';
import { shownStatus } from './stuck.ts';

export type AllocationRow = Pick<
  AllocationStub,
  | 'ID'
  | 'EvalID'
  | 'NodeID'
  | 'NodeName'
  | 'TaskGroup'
  | 'JobVersion'
  | 'DesiredStatus'
  | 'ClientStatus'
  | 'Stuck'
  | 'Health'
  | 'CreateTime'
  | 'ModifyTime'
>;

const HEALTH: Column<AllocationRow> = {
  title: 'Health',
  cell: ({ Health }) => (Health ? formatStatus(Health.Status) : '-'),
};

/** Nomad tells no health, and gets no empty column for it. */
function allocationColumns(view: View, hasHealth: boolean): Column<AllocationRow>[] {
  const ifVerbose = (column: Column<AllocationRow>): Column<AllocationRow>[] => (view.verbose ? [column] : []);
  return [
    { title: 'ID', cell: ({ ID }) => formatId(ID, view) },
    ...ifVerbose({ title: 'Eval ID', cell: ({ EvalID }) => EvalID }),
    { title: 'Node ID', cell: ({ NodeID }) => formatId(NodeID, view) },
    ...ifVerbose({ title: 'Node Name', cell: ({ NodeName }) => printable(NodeName) }),
    { title: 'Task Group', cell: ({ TaskGroup }) => printable(TaskGroup) },
    { title: 'Version', cell: ({ JobVersion }) => JobVersion },
    { title: 'Desired', cell: ({ DesiredStatus }) => DesiredStatus },
    { title: 'Status', cell: (allocation) => formatStatus(shownStatus(allocation)) },
    ...(hasHealth ? [HEALTH] : []),
    { title: 'Created', cell: ({ CreateTime }) => formatWhen(CreateTime, view) },
    { title: 'Modified', cell: ({ ModifyTime }) => formatWhen(ModifyTime, view) },
  ];
}

/** In the order given. */
export function formatAllocations(allocations: readonly AllocationRow[], view: View): string {
  const hasHealth = allocations.some(({ Health }) => Health);
  return allocations.length > 0 ? table(allocations, allocationColumns(view, hasHealth)) : 'No allocations placed';
}
