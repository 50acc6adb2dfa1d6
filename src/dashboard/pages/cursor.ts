import { clamp } from '../cells.ts';
import type { Binding } from './page.ts';

/** The keys that move through any list or text. */
export const movementBindings = (move: (byRows: number) => void, pageRows: number): Binding[] =>
  [
    { keys: ['up', 'k'], label: 'up', run: () => move(-1) },
    { keys: ['down', 'j'], label: 'down', run: () => move(1) },
    { keys: ['pageUp', 'ctrl+b'], label: 'page up', run: () => move(-pageRows) },
    { keys: ['pageDown', 'ctrl+f'], label: 'page down', run: () => move(pageRows) },
    { keys: ['g', 'home'], label: 'first', run: () => move(-Infinity) },
    { keys: ['G', 'end'], label: 'last', run: () => move(Infinity) },
  ].map((binding) => ({ ...binding, quiet: true, group: 'Move' }));

/**
 * The selected row of a list. At first that is whichever row is on top, where failures go.
 * Once moved or held, it follows its row as the rows move, and stays in place if that goes.
 */
export class Cursor<Row> {
  index = 0;
  /** The first row in view. */
  top = 0;
  #id: string | undefined;
  readonly #idOf: (row: Row) => string;

  constructor(idOf: (row: Row) => string) {
    this.#idOf = idOf;
  }

  /** Finds its place among these rows after a move, and scrolls no more than it takes to be in view. */
  place(rows: readonly Row[], pageRows: number, byRows = 0): Row | undefined {
    const isSelected = (row: Row | undefined): boolean => row !== undefined && this.#idOf(row) === this.#id;
    const found = this.#id === undefined || isSelected(rows[this.index]) ? -1 : rows.findIndex(isSelected);
    this.index = clamp((found === -1 ? this.index : found) + byRows, 0, rows.length - 1);
    this.top = clamp(clamp(this.top, this.index - pageRows + 1, this.index), 0, rows.length - pageRows);
    const selected = rows[this.index];
    if (byRows !== 0 || this.#id !== undefined) this.hold(selected);
    return selected;
  }

  hold(row: Row | undefined): void {
    this.#id = row === undefined ? undefined : this.#idOf(row);
  }

  reset(): void {
    [this.index, this.top, this.#id] = [0, 0, undefined];
  }
}
