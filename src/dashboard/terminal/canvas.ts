import { widthOf } from '../../render/text/layout.ts';
import type { Room } from '../pages/page.ts';

/** The alternate screen, without a cursor, with lines that are too long cut instead of wrapped, and pastes marked. */
const TAKE_OVER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const GIVE_BACK = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
/** A terminal that knows these shows all that is between them at once. */
const BEGIN_UPDATE = '\x1b[?2026h';
const END_UPDATE = '\x1b[?2026l';
const HIDE_CURSOR = '\x1b[?25l';
const SHOW_CURSOR = '\x1b[?25h';
const ERASE_REST = '\x1b[K';

const moveTo = (row: number, column: number): string => `\x1b[${row + 1};${column + 1}H`;

/**
 * The screen as rows, of which it paints those that changed.
 * Ink's own drawing is relative to the cursor, so a resize garbles it, and a full frame makes it clear the scrollback.
 */
export class Canvas {
  readonly #terminal: NodeJS.WriteStream;
  #painted: readonly string[] = [];
  #cursor: number | undefined;
  #isOpen = false;

  constructor(terminal: NodeJS.WriteStream) {
    this.#terminal = terminal;
  }

  /** Some pseudo-terminals report no size. */
  get size(): Room {
    return { columns: this.#terminal.columns || 80, rows: this.#terminal.rows || 24 };
  }

  open(): void {
    this.#isOpen = true;
    this.forget();
    this.#terminal.write(TAKE_OVER);
  }

  close(): void {
    if (this.#isOpen) this.#terminal.write(GIVE_BACK);
    this.#isOpen = false;
  }

  /** Makes the next painting a whole one. */
  forget(): void {
    this.#painted = [];
  }

  /** The cursor shows only if it is given a column, in the last row. */
  paint(lines: readonly string[], cursor?: number): void {
    if (!this.#isOpen) return;
    const { columns, rows } = this.size;
    let changes = '';
    for (let row = 0; row < rows; row++) {
      const line = lines[row] ?? '';
      // Writing over a row, instead of erasing it first, leaves no moment at which it is blank.
      if (line !== this.#painted[row]) changes += moveTo(row, 0) + line + (widthOf(line) < columns ? ERASE_REST : '');
    }
    if (changes || cursor !== this.#cursor) {
      const cursorThen = cursor === undefined ? '' : moveTo(rows - 1, cursor) + SHOW_CURSOR;
      this.#terminal.write(BEGIN_UPDATE + HIDE_CURSOR + changes + cursorThen + END_UPDATE);
    }
    this.#painted = Array.from({ length: rows }, (_, row) => lines[row] ?? '');
    this.#cursor = cursor;
  }
}
