import { widthOf } from '../../render/text/layout.ts';
import { clamp } from '../cells.ts';
import type { Room } from '../pages/page.ts';
import type { LogBuffer, LogLine } from './buffer.ts';
import { type Span, shiftedSpan, wrappedSpans } from './line-text.ts';

/** A line by its number, and one of the rows that it wraps into. */
interface Place {
  readonly line: number;
  readonly row: number;
}

export interface LogRow {
  readonly line: LogLine;
  readonly number: number;
  readonly span: Span;
}

const isBefore = (a: Place, b: Place): boolean => a.line < b.line || (a.line === b.line && a.row < b.row);

/** The part of a buffer that is in view. Only that is laid out, so nothing here slows as the buffer fills. */
export class LogWindow {
  wraps = true;
  /** How many columns are out of view on the left, when it does not wrap. */
  left = 0;
  room: Room = { columns: 80, rows: 24 };
  readonly #buffer: LogBuffer;
  readonly #wrapped = new WeakMap<LogLine, { readonly columns: number; readonly spans: readonly Span[] }>();
  /** Undefined while it follows the end. */
  #pausedAt: Place | undefined;

  constructor(buffer: LogBuffer) {
    this.#buffer = buffer;
  }

  /** The first line in view, unless it follows. */
  get pausedLine(): number | undefined {
    return this.#pausedAt?.line;
  }

  pause(): void {
    this.#pausedAt = this.#top();
  }

  follow(): void {
    this.#pausedAt = undefined;
  }

  /** Leaving the end pauses it, and reaching the end makes it follow. */
  scroll(byRows: number): void {
    const top = byRows === Infinity ? this.#lastTop() : this.#moved(this.#top(), byRows);
    this.#pausedAt = isBefore(top, this.#lastTop()) ? top : undefined;
  }

  shift(byColumns: number): void {
    const widest = Math.max(0, ...this.rows().map(({ line }) => widthOf(line.text)));
    this.left = this.wraps ? 0 : clamp(this.left + byColumns, 0, Math.max(widest - this.room.columns, this.left));
  }

  /** Brings a part of a line into view. It pauses even if that is there already, or new lines would carry it off. */
  reveal(number: number, [start, end]: Span): void {
    const line = this.#buffer.at(number);
    if (!line) return;
    const [from, to] = shiftedSpan(line.text, this.left, this.room.columns);
    if (!this.wraps && (start < from || end > to))
      this.left = Math.max(0, widthOf(line.text.slice(0, start)) - Math.floor(this.room.columns / 3));
    const row = this.wraps ? this.#spansOf(number).findLastIndex(([rowStart]) => rowStart <= start) : 0;
    const [place, top] = [{ line: number, row }, this.#top()];
    const isInView = !isBefore(place, top) && isBefore(place, this.#moved(top, this.room.rows));
    this.#pausedAt = isInView ? top : this.#moved(place, -Math.floor(this.room.rows / 3));
  }

  rows(): LogRow[] {
    const rows: LogRow[] = [];
    const top = this.#top();
    for (let number = top.line; rows.length < this.room.rows; number++) {
      const line = this.#buffer.at(number);
      if (!line) break;
      const from = number === top.line ? top.row : 0;
      for (const span of this.#spansOf(number).slice(from, from + this.room.rows - rows.length))
        rows.push({ line, number, span });
    }
    return rows;
  }

  #top(): Place {
    const last = this.#lastTop();
    if (!this.#pausedAt) return last;
    const { line, row } = this.#pausedAt;
    // The line has fewer rows after a resize, or once it is unwrapped.
    const top = { line, row: clamp(row, 0, this.#spansOf(line).length - 1) };
    return isBefore(top, last) ? top : last;
  }

  #lastTop(): Place {
    return this.#moved({ line: this.#buffer.end, row: 0 }, -this.room.rows);
  }

  #moved(from: Place, byRows: number): Place {
    const { first, end } = this.#buffer;
    if (byRows === -Infinity) return { line: first, row: 0 };
    let [line, row] = [from.line, from.row + byRows];
    while (row < 0 && line > first) row += this.#spansOf(--line).length;
    while (line < end && row >= this.#spansOf(line).length) row -= this.#spansOf(line++).length;
    return { line, row: Math.max(row, 0) };
  }

  #spansOf(number: number): readonly Span[] {
    const line = this.#buffer.at(number);
    const { columns } = this.room;
    if (!line) return [];
    if (!this.wraps) return [shiftedSpan(line.text, this.left, columns)];
    const known = this.#wrapped.get(line);
    if (known?.columns === columns) return known.spans;
    const spans = wrappedSpans(line.text, columns);
    this.#wrapped.set(line, { columns, spans });
    return spans;
  }
}
