import type { Room } from './page.ts';

/** The alternate screen, without a cursor, with lines that are too long cut instead of wrapped, and pastes marked. */
const TAKE_OVER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
const GIVE_BACK = '\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';
/** A terminal that knows these shows all that is between them at once. */
const BEGIN_UPDATE = '\x1b[?2026h';
const END_UPDATE = '\x1b[?2026l';

/**
 * The screen as rows, of which it paints those that changed.
 * Ink's own drawing is relative to the cursor, so a resize garbles it, and a full frame makes it clear the scrollback.
 */
export class Canvas {
  readonly #terminal: NodeJS.WriteStream;
  #painted: readonly string[] = [];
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

  paint(lines: readonly string[]): void {
    if (!this.#isOpen) return;
    const rows = Array.from({ length: this.size.rows }, (_, row) => lines[row] ?? '');
    const changes = rows
      .map((line, row) => (line === this.#painted[row] ? '' : `\x1b[${row + 1};1H\x1b[2K${line}`))
      .join('');
    this.#painted = rows;
    if (changes) this.#terminal.write(BEGIN_UPDATE + changes + END_UPDATE);
  }
}
