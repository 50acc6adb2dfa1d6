import chalk from 'chalk';
import type { Nanos } from '../../base/time.ts';
import { printable } from '../../render/text/layout.ts';
import type { TableColumn } from '../pages/table-layout.ts';
import { coarseAge } from './allocation-columns.ts';

// The columns that many views have, so that they look and sort alike in each.

/** How much a row needs attention, most first. */
export const TONES = ['bad', 'busy', 'good', 'over'] as const;
export type Tone = (typeof TONES)[number];

const STYLES = { bad: 'red', busy: 'magenta', good: 'green', over: 'dim' } as const;

export interface Condition {
  readonly word: string;
  readonly tone: Tone;
}

const paint = ({ word, tone }: Condition): string => chalk[STYLES[tone]](printable(word));

/** Within a tone, the order stays. */
export const worstFirst = <Row extends { readonly condition: Condition }>(rows: readonly Row[]): Row[] =>
  TONES.flatMap((tone) => rows.filter(({ condition }) => condition.tone === tone));

export const nameColumn = <Row>(title: string, nameOf: (row: Row) => string): TableColumn<Row> => ({
  title,
  cell: (row) => printable(nameOf(row)),
  isName: true,
  least: 16,
  sort: { key: 'N', by: nameOf },
});

export const namespaceColumn = <Row>(isShown: boolean, namespaceOf: (row: Row) => string): TableColumn<Row>[] =>
  isShown ? [{ title: 'NAMESPACE', cell: (row) => namespaceOf(row) || '-', least: 9 }] : [];

export const statusColumn = <Row>(conditionOf: (row: Row) => Condition, title = 'STATUS'): TableColumn<Row> => ({
  title,
  cell: (row) => paint(conditionOf(row)),
  sort: { key: 'S', by: (row) => `${TONES.indexOf(conditionOf(row).tone)} ${conditionOf(row).word}` },
});

export const ageColumn = <Row>(timeOf: (row: Row) => Nanos | undefined): TableColumn<Row> => ({
  title: 'AGE',
  cell(row, now) {
    const time = timeOf(row);
    return time ? coarseAge(now - time) : '-';
  },
  isFigure: true,
  sort: { key: 'A', by: (row) => -(timeOf(row) ?? 0) },
});

/** Text from the cluster, which gives way when room is short. */
export const textColumn = <Row>(
  title: string,
  textOf: (row: Row) => string | undefined,
  more?: Pick<TableColumn<Row>, 'least' | 'optional'>,
): TableColumn<Row> => ({ title, cell: (row) => printable(textOf(row) || '-'), least: 12, ...more });
