import { sortBy, sumBy } from '../../base/collections.ts';
import type { Nanos } from '../../base/time.ts';
import { type Cell, widthOf } from '../../render/text/layout.ts';
import { cut, padded, plain, shortened } from '../cells.ts';
import type { Key } from '../terminal/keys.ts';

/** A command's `Column` is one too. */
export interface TableColumn<Row> {
  readonly title: string;
  /** It may be coloured. Only the rows in view are asked, unless the table is filtered by text. */
  readonly cell: (row: Row, now: Nanos) => Cell;
  /** How narrow it may be made. Without this it is never cut. */
  readonly least?: number;
  /** Text loses its end. A name loses its middle. */
  readonly isName?: boolean;
  /** It is left out where room is short, the highest number first. */
  readonly optional?: number;
  /** A figure is aligned right, and a text filter passes it over. */
  readonly isFigure?: boolean;
  readonly sort?: Sort<Row>;
}

export interface Sort<Row> {
  /** Pressed again, it reverses the order. */
  readonly key: Key;
  /** For the help, if the column's title will not do. */
  readonly name?: string;
  readonly by: (row: Row) => string | number;
  readonly descending?: boolean;
  /** For values that change while the rows do not: they are sorted again whenever this does. */
  readonly revision?: () => number;
}

interface SizedColumn extends Pick<TableColumn<never>, 'least' | 'optional' | 'isName' | 'isFigure'> {
  readonly width: number;
}

const GAP = '  ';

export const textOf = <Row>({ cell }: TableColumn<Row>, row: Row, now: Nanos): string =>
  String(cell(row, now)).replace(/[\n\t]+/g, ' ');

/** Given the widths that they would like, drops and narrows columns until they fit. Spare room goes to the left first. */
export function fittedColumns<Column extends SizedColumn>(wanted: readonly Column[], room: number): Column[] {
  const leastOf = ({ width, least = width }: Column): number => Math.min(width, least);
  const kept = new Set(wanted);
  let spare = room + GAP.length - sumBy(wanted, (column) => leastOf(column) + GAP.length);
  for (const column of sortBy(wanted, ({ optional = 0 }) => -optional)) {
    if (spare >= 0 || !column.optional) break;
    kept.delete(column);
    spare += leastOf(column) + GAP.length;
  }
  return [...kept].map((column) => {
    const more = Math.max(0, Math.min(spare, column.width - leastOf(column)));
    spare -= more;
    return { ...column, width: leastOf(column) + more };
  });
}

export const lineOf = <Column extends SizedColumn>(
  columns: readonly Column[],
  textIn: (column: Column) => string,
): string =>
  columns
    .map((column) => {
      const { width, isName, isFigure } = column;
      const text = (isName ? shortened : cut)(textIn(column), width);
      return isFigure ? ' '.repeat(Math.max(0, width - widthOf(text))) + text : padded(text, width);
    })
    .join(GAP);

/** All that a text filter looks through. */
export const wordsOf = <Row>(columns: readonly TableColumn<Row>[], row: Row, now: Nanos): string =>
  plain(columns.flatMap((column) => (column.isFigure ? [] : [textOf(column, row, now)])).join(GAP)).toLowerCase();
