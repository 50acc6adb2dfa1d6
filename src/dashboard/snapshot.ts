import type { Nanos } from '../base/time.ts';
import type { Api } from '../client/api.ts';
import { paragraphs, table } from '../render/layout.ts';
import { allocationColumns } from './allocation-columns.ts';
import { emptyLines, liveRows } from './allocations.ts';
import { countsLine, headline } from './header.ts';
import type { Row, Snapshot } from './model.ts';
import type { Subject } from './session.ts';

/** The dashboard as plain lines, for when there is no terminal. Nothing is cut short. */
export function formatSnapshot(snapshot: Snapshot, api: Api, subject: Subject, now: Nanos): string {
  const rows = liveRows(snapshot.rows);
  const columns = allocationColumns(api.spansNamespaces).map(({ title, cell }) => ({
    title,
    cell: (row: Row) => cell(row, now),
  }));
  return paragraphs(
    `${headline(subject)}\n${countsLine(snapshot)}`,
    rows.length > 0 ? table(rows, columns) : emptyLines(snapshot, subject.suggestFor({ Namespace: '' })).join('\n'),
  );
}
