import { sortBy, sortedEntries } from '../../base/collections.ts';
import type { ScaleStatus, ScalingEvent } from '../../model/jobs/scaling.ts';
import { type Column, printable, table } from '../text/layout.ts';
import { formatTime } from '../text/units.ts';
import type { IdView } from '../text/view.ts';

type Row = ScalingEvent & { readonly group: string };

const DETAILS: readonly Column<Row>[] = [
  { title: 'Error', cell: (event) => event.Error },
  { title: 'Message', cell: ({ Message }) => printable(Message) },
  { title: 'Eval ID', cell: ({ EvalID }) => EvalID ?? '' },
];

/** Newest first. */
export function formatScalingEvents({ TaskGroups }: ScaleStatus, { verbose }: IdView): string {
  const rows = sortedEntries(TaskGroups).flatMap(([group, { Events }]) =>
    (Events ?? []).map((event) => ({ ...event, group })),
  );
  if (rows.length === 0) return 'No events found';
  return table(
    sortBy(rows, ({ CreateIndex }) => -CreateIndex),
    [
      { title: 'Task Group', cell: ({ group }) => printable(group) },
      { title: 'Count', cell: ({ Count }) => Count ?? '' },
      { title: 'PrevCount', cell: ({ PreviousCount }) => PreviousCount },
      ...(verbose ? DETAILS : []),
      { title: 'Date', cell: ({ Time }) => formatTime(Time) },
    ],
  );
}
