import { setImmediate as nextTurn } from 'node:timers/promises';
import chalk from 'chalk';
import { compare } from '../../base/collections.ts';
import type { UserError } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import { naturalOrder } from '../../base/words.ts';
import { table, widthOf } from '../../render/text/layout.ts';
import { padded, plain } from '../cells.ts';
import { memoized } from '../memoized.ts';
import type { Session } from '../session.ts';
import type { Key } from '../terminal/keys.ts';
import { Cursor, movementBindings } from './cursor.ts';
import type { Binding, Drawing, Page, Room } from './page.ts';
import { rowFilter } from './row-filter.ts';
import { fittedColumns, lineOf, type Sort, type TableColumn, textOf, wordsOf } from './table-layout.ts';

export interface TableSpec<Row> {
  readonly title: string;
  /** In their usual order. While it gives the same array, nothing is filtered or sorted again. */
  readonly rows: () => readonly Row[];
  readonly idOf: (row: Row) => string;
  readonly columns: readonly TableColumn<Row>[] | ((room: Room) => readonly TableColumn<Row>[]);
  /** What to show in place of no rows. */
  readonly empty: () => readonly string[];
  /** Why some or all of the rows could not be read. */
  readonly failure?: () => UserError | undefined;
  /** What a filter expression is tried on. By default, the row. */
  readonly recordOf?: (row: Row) => unknown;
  /** Two lines about the selected row, below the table. */
  readonly detail?: (row: Row, now: Nanos) => readonly string[];
  /** What the count of rows is followed by: "live". */
  readonly status?: () => string;
  /** Keys that act on the selected row. */
  readonly rowBindings?: (row: Row) => readonly Binding[];
  /** Some of those change the cluster. */
  readonly hasActions?: boolean;
  /** Keys that work even without rows. */
  readonly bindings?: () => readonly Binding[];
  /** Such a row is marked, so that it stands out without colour too. */
  readonly isFailing?: (row: Row) => boolean;
  /** Told of the rows in view at each drawing. */
  readonly onShow?: (rows: readonly Row[], listing: Listing<Row>) => void;
  readonly close?: () => void;
}

export interface Listing<Row> {
  /** All that the filter keeps, in their usual order. */
  readonly kept: readonly Row[];
  readonly sortKey: Key | undefined;
}

interface Order<Row> {
  readonly sort: Sort<Row>;
  readonly isReversed: boolean;
}

const DETAIL_ROWS = 2;
/** With fewer rows than this, the table needs them all. */
const ROOM_FOR_DETAIL = 10;
const ROWS_IN_A_TURN = 500;
const MARKER = '› ';
const NO_MARKER = '  ';
const FAILURE_MARKER = '! ';

/** Rows to select from, filter and sort. */
export class TablePage<Row extends object> implements Page {
  readonly title: string;
  readonly hasManyKeys: boolean;
  readonly #session: Session;
  readonly #spec: TableSpec<Row>;
  readonly #cursor: Cursor<Row>;
  /** Columns only ever widen, so that they stay put while scrolling. */
  readonly #widths = new Map<string, number>();
  #room: Room = { columns: 80, rows: 24 };
  #filter: { readonly text: string; readonly keeps: (row: Row) => boolean } | undefined;
  #order: Order<Row> | undefined;
  readonly #kept = memoized((rows: readonly Row[], keeps?: (row: Row) => boolean) =>
    keeps ? rows.filter(keeps) : rows,
  );
  readonly #sorted = memoized((rows: readonly Row[], order?: Order<Row>, _revision?: number) =>
    order ? sorted(rows, order) : rows,
  );
  /** A filter is tried again at each key and each change, mostly on the same rows. */
  readonly #words = new WeakMap<Row, string>();

  constructor(session: Session, spec: TableSpec<Row>) {
    this.title = spec.title;
    this.hasManyKeys = spec.hasActions ?? false;
    this.#session = session;
    this.#spec = spec;
    this.#cursor = new Cursor(spec.idOf);
  }

  bindings(): Binding[] {
    const selected = this.#move(0);
    const sorts = this.#columns.flatMap(({ title, sort }): Binding[] =>
      sort
        ? [
            {
              keys: [sort.key],
              label: `by ${sort.name ?? title.toLowerCase()}`,
              quiet: true,
              group: 'Sort',
              run: () => this.#sort(sort),
            },
          ]
        : [],
    );
    return [
      ...(this.#filter ? [{ keys: ['esc'], label: 'clear filter', run: () => this.filter('') }] : []),
      ...(selected === undefined ? [] : this.#rowBindings(selected)),
      { keys: ['/'], label: 'filter', run: () => this.#askForFilter() },
      ...(this.#spec.bindings?.() ?? []),
      ...sorts,
      ...movementBindings((byRows) => this.#move(byRows), this.#pageRows),
    ];
  }

  draw(room: Room, now: Nanos): Drawing {
    if (room.columns !== this.#room.columns) this.#widths.clear();
    this.#room = room;
    const selected = this.#move(0);
    const rows = this.#rows();
    const { top, index } = this.#cursor;
    const inView = rows.slice(top, top + this.#pageRows);
    this.#spec.onShow?.(inView, { kept: this.#keptRows(), sortKey: this.#order?.sort.key });
    const count = [selected !== undefined && `${index + 1}/${rows.length}`, this.#spec.status?.()];
    const status = [this.#filter && `/${this.#filter.text} ·`, ...count].filter(Boolean).join(' ');
    if (selected === undefined) return { lines: ['', ...this.#emptyLines().map((line) => NO_MARKER + line)], status };

    const shown = this.#tableLines(inView, index - top, now);
    const detail = this.#showsDetail ? (this.#spec.detail?.(selected, now) ?? []) : [];
    const gap = Array.from({ length: room.rows - shown.length - DETAIL_ROWS }, () => '');
    const lines = [...shown, ...gap, ...detail.map((line) => NO_MARKER + line)];
    // Ages move on. A drawing in which none has is not painted.
    return { lines, status, redrawAt: now - (now % SECOND) + SECOND };
  }

  print(now: Nanos): string {
    const failure = this.#spec.failure?.();
    if (failure) throw failure;
    this.#room = { columns: Infinity, rows: Infinity };
    const columns = this.#columns.map(({ title, cell }) => ({ title, cell: (row: Row) => cell(row, now) }));
    return this.#rows().length > 0 ? table(this.#rows(), columns) : this.#spec.empty().join('\n');
  }

  close(): void {
    this.#spec.close?.();
  }

  /** Throws a `UserError` for a wrong expression, and then leaves the rows as they were. */
  filter(text: string): void {
    const { recordOf = (row) => row, rows } = this.#spec;
    const keeps = rowFilter(text, rows(), { recordOf, wordsOf: this.#wordReader() });
    this.#filter = text.trim() ? { text, keeps } : undefined;
    if (this.#filter) this.#cursor.reset();
  }

  get #columns(): readonly TableColumn<Row>[] {
    const { columns } = this.#spec;
    return typeof columns === 'function' ? columns(this.#room) : columns;
  }

  get #showsDetail(): boolean {
    return this.#spec.detail !== undefined && this.#room.rows >= ROOM_FOR_DETAIL;
  }

  get #pageRows(): number {
    return Math.max(1, this.#room.rows - 1 - (this.#showsDetail ? DETAIL_ROWS + 1 : 0));
  }

  #rowBindings(row: Row): Binding[] {
    return (this.#spec.rowBindings?.(row) ?? []).map((binding) => ({
      ...binding,
      run: () => {
        this.#cursor.hold(row);
        return binding.run();
      },
    }));
  }

  #move(byRows: number): Row | undefined {
    return this.#cursor.place(this.#rows(), this.#pageRows, byRows);
  }

  #keptRows(): readonly Row[] {
    return this.#kept(this.#spec.rows(), this.#filter?.keeps);
  }

  #rows(): readonly Row[] {
    return this.#sorted(this.#keptRows(), this.#order, this.#order?.sort.revision?.());
  }

  /** One way, then the other, and then the usual order again. */
  #sort(sort: Sort<Row>): void {
    const order = this.#order?.sort.key === sort.key ? this.#order : undefined;
    this.#order = order?.isReversed ? undefined : { sort, isReversed: order !== undefined };
    this.#cursor.reset();
  }

  async #askForFilter(): Promise<void> {
    const initial = this.#filter?.text;
    this.#session.attempt(() => this.#readAhead());
    const text = await this.#session.ask({ label: '/', initial, onChange: (typed) => this.filter(typed) });
    if (text === undefined) this.filter('');
  }

  #wordReader(): (row: Row) => string {
    const [columns, now] = [this.#columns, this.#session.clock.now()];
    return (row) => {
      if (!this.#words.has(row)) this.#words.set(row, wordsOf(columns, row, now));
      return this.#words.get(row) ?? '';
    };
  }

  /** Uses the moment before the first letter of a filter, which would otherwise wait for every row to be written out. */
  async #readAhead(): Promise<void> {
    const read = this.#wordReader();
    for (const [at, row] of this.#spec.rows().entries()) {
      if (at % ROWS_IN_A_TURN === 0) await nextTurn();
      read(row);
    }
  }

  #emptyLines(): readonly string[] {
    return this.#filter && this.#spec.rows().length > 0
      ? ['Nothing matches. Esc clears the filter.']
      : this.#spec.empty();
  }

  #headingOf({ title, sort }: TableColumn<Row>): string {
    if (!sort || sort.key !== this.#order?.sort.key) return title;
    return title + (this.#order.isReversed === Boolean(sort.descending) ? '↑' : '↓');
  }

  #tableLines(inView: readonly Row[], selectedAt: number, now: Nanos): string[] {
    const wanted = this.#columns.map((column) => {
      const texts = inView.map((row) => textOf(column, row, now));
      const width = Math.max(this.#widths.get(column.title) ?? 0, ...[this.#headingOf(column), ...texts].map(widthOf));
      this.#widths.set(column.title, width);
      return { ...column, width, texts };
    });
    const room = this.#room.columns - MARKER.length;
    const columns = fittedColumns(wanted, room);
    return [
      chalk.bold(NO_MARKER + lineOf(columns, (column) => this.#headingOf(column))),
      ...inView.map((row, at) => {
        const line = lineOf(columns, ({ texts }) => texts[at] ?? '');
        const isFailing = this.#spec.isFailing?.(row);
        if (at === selectedAt) return (isFailing ? chalk.red : chalk).inverse(MARKER + padded(plain(line), room));
        return (isFailing ? chalk.red(FAILURE_MARKER) : NO_MARKER) + line;
      }),
    ];
  }
}

function sorted<Row>(rows: readonly Row[], { sort: { by, descending = false }, isReversed }: Order<Row>): Row[] {
  const sign = descending === isReversed ? 1 : -1;
  const keyed = rows.map((row) => ({ row, key: by(row) }));
  keyed.sort(
    ({ key: a }, { key: b }) =>
      sign * (typeof a === 'string' && typeof b === 'string' ? naturalOrder(a, b) : compare(a, b)),
  );
  return keyed.map(({ row }) => row);
}
