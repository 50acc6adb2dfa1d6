import chalk from 'chalk';
import { literalPattern } from '../../base/words.ts';
import { forTerminal } from '../../render/text/terminal.ts';
import { clamp, cut, hung, plain, sliced } from '../cells.ts';
import { movementBindings } from './cursor.ts';
import type { Binding, Drawing, Room } from './page.ts';

const SIDEWAYS_STEP = 16;

/** A window on a text that scrolls, wraps and finds. */
export class TextView {
  wraps = true;
  sought = '';
  #lines: readonly string[] = [];
  #laidOut: { readonly width: number; readonly lines: readonly string[] } | undefined;
  #room: Room = { columns: 80, rows: 24 };
  #top = 0;
  #left = 0;
  #match = -1;

  constructor(text = '') {
    this.show(text);
  }

  /** Keeps its place, so that a text can be refreshed while it is read. */
  show(text: string): void {
    this.#lines = text ? forTerminal(text).replaceAll('\t', '    ').split('\n') : [];
    this.#laidOut = undefined;
  }

  scrollBindings(): Binding[] {
    const shift = (by: number) => (): void => {
      this.#left = this.wraps ? 0 : Math.max(0, this.#left + by);
    };
    return [
      ...movementBindings((byRows) => this.#scrollTo(this.#top + byRows), this.#room.rows),
      { keys: ['left'], label: 'left, unwrapped', quiet: true, group: 'Move', run: shift(-SIDEWAYS_STEP) },
      { keys: ['right'], label: 'right, unwrapped', quiet: true, group: 'Move', run: shift(SIDEWAYS_STEP) },
    ];
  }

  /** Goes to the first match from the top of the window on. */
  seek(text: string): void {
    this.sought = text;
    this.#match = this.#top - 1;
    this.nextMatch(1);
  }

  nextMatch(direction: 1 | -1): void {
    const matches = this.#matches();
    const next =
      direction === 1
        ? (matches.find((at) => at > this.#match) ?? matches[0])
        : (matches.findLast((at) => at < this.#match) ?? matches.at(-1));
    if (next === undefined) return;
    this.#match = next;
    if (next < this.#top || next >= this.#top + this.#room.rows) this.#scrollTo(next - Math.floor(this.#room.rows / 3));
  }

  draw(room: Room): Drawing {
    this.#room = room;
    this.#scrollTo(this.#top);
    const all = this.#layout();
    const left = this.wraps ? 0 : this.#left;
    const lines = all
      .slice(this.#top, this.#top + room.rows)
      .map((line) => cut(left ? sliced(this.#marked(line), left, Infinity) : this.#marked(line), room.columns));
    const matches = this.#matches();
    const status = [
      this.sought &&
        `/${this.sought} ${matches.length ? `${matches.indexOf(this.#match) + 1}/${matches.length}` : 'not found'}`,
      all.length > room.rows && `lines ${this.#top + 1}-${this.#top + lines.length} of ${all.length}`,
    ];
    return { lines, status: status.filter(Boolean).join(' · ') };
  }

  #scrollTo(top: number): void {
    this.#top = clamp(top, 0, this.#layout().length - this.#room.rows);
  }

  #layout(): readonly string[] {
    if (!this.wraps) return this.#lines;
    const width = this.#room.columns;
    if (this.#laidOut?.width !== width)
      this.#laidOut = { width, lines: this.#lines.flatMap((line) => hung(line, width)) };
    return this.#laidOut.lines;
  }

  get #pattern(): RegExp {
    return new RegExp(literalPattern(this.sought), 'gi');
  }

  #matches(): number[] {
    if (!this.sought) return [];
    const pattern = this.#pattern;
    return this.#layout().flatMap((line, at) => (plain(line).search(pattern) === -1 ? [] : [at]));
  }

  #marked(line: string): string {
    if (!this.sought || plain(line).search(this.#pattern) === -1) return line;
    return plain(line).replace(this.#pattern, (match) => (chalk.level > 0 ? chalk.inverse(match) : `«${match}»`));
  }
}
