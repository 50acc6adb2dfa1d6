import chalk from 'chalk';
import { Box, Text, useApp, useInput } from 'ink';
import { memo, type ReactElement, useMemo, useState, useSyncExternalStore } from 'react';
import type { Clock } from '../base/clock.ts';
import { MINUTE, SECOND } from '../base/time.ts';
import { allocationColumns, rowLine, titleLine, widthsOf } from './columns.ts';
import { useTerminalSize, useTick } from './hooks.ts';
import { type Actions, bindingsFor, type Cursor, placed } from './keys.ts';
import type { ClusterModel } from './model.ts';
import { countsLine, detailLines, emptyLines, headline, helpLine, liveRows, type Subject, staleLine } from './text.ts';

export interface DashboardProps {
  readonly model: ClusterModel;
  readonly subject: Subject;
  readonly clock: Clock;
}

/** Four above the rows and four below. */
const OTHER_LINES = 8;
const MARKER = '› ';
const NO_MARKER = '  ';

/** Ink draws only when a line's text has changed. */
const Line = memo(({ text }: { readonly text: string }) => <Text wrap="truncate-end">{text || ' '}</Text>);

export function Dashboard({ model, subject, clock }: DashboardProps): ReactElement {
  const snapshot = useSyncExternalStore(model.subscribe, model.snapshot);
  const size = useTerminalSize();
  const now = clock.now();
  const { exit } = useApp();
  const [showsEnded, setShowsEnded] = useState(false);
  const [chosen, setChosen] = useState<Cursor>({ id: undefined, index: 0, top: 0 });

  const rows = useMemo(() => (showsEnded ? snapshot.rows : liveRows(snapshot.rows)), [snapshot, showsEnded]);
  const widths = useMemo(() => widthsOf(rows, subject.spansNamespaces), [rows, subject]);
  const counts = useMemo(() => countsLine(snapshot), [snapshot]);
  const pageRows = Math.max(1, size.rows - OTHER_LINES);
  const { index, top } = placed(chosen, rows, pageRows);
  const inView = rows.slice(top, top + pageRows);
  const showsSeconds = snapshot.stale || inView.some(({ allocation }) => now - allocation.CreateTime < MINUTE);
  useTick(clock, showsSeconds ? SECOND : 15 * SECOND);

  const actions: Actions = {
    pageRows,
    move: (byRows) => setChosen((cursor) => placed(cursor, rows, pageRows, byRows)),
    toggleEnded: () => setShowsEnded((shows) => !shows),
    quit: () => exit(),
  };
  useInput((input, key) => {
    for (const { run } of bindingsFor(input, key)) run(actions);
  });

  const columns = allocationColumns(widths, size.columns - MARKER.length, now);
  const selected = rows[index];
  const body = selected
    ? [
        chalk.bold(NO_MARKER + titleLine(columns)),
        ...inView.map((row) =>
          row === selected
            ? chalk.inverse(MARKER + rowLine(row, columns, { plain: true }))
            : NO_MARKER + rowLine(row, columns),
        ),
      ]
    : emptyLines(snapshot, subject);
  const position = selected ? ` ${index + 1}/${rows.length} ${showsEnded ? 'in all' : 'live'} ` : '';
  const lines = [
    headline(subject),
    counts,
    staleLine(snapshot, now),
    ...Array.from({ length: pageRows + 1 }, (_, at) => body[at] ?? ''),
    chalk.dim(`──${position}`.padEnd(size.columns, '─')),
    ...(selected ? detailLines(selected, subject) : ['', '']),
    helpLine(),
  ];
  return (
    <Box flexDirection="column" width={size.columns}>
      {lines.slice(0, size.rows).map((text, at) => (
        <Line key={at} text={text} />
      ))}
    </Box>
  );
}
