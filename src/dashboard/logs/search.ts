import { literalPattern } from '../../base/words.ts';
import type { LogBuffer } from './buffer.ts';
import type { Span } from './line-text.ts';

export interface Found {
  readonly number: number;
  readonly span: Span;
}

/** The lines of a buffer that hold a text, in any case. Each line is searched once. */
export class LogSearch {
  readonly text: string;
  readonly pattern: RegExp;
  /** The number of the line that was last gone to. */
  current: number | undefined;
  readonly #buffer: LogBuffer;
  #matches: number[] = [];
  #searchedTo = 0;

  constructor(buffer: LogBuffer, text: string) {
    this.#buffer = buffer;
    this.text = text;
    this.pattern = new RegExp(literalPattern(text), 'giu');
  }

  /** "3/40". */
  get progress(): string {
    const matches = this.#caughtUp();
    return matches.length > 0 ? `${matches.indexOf(this.current ?? -1) + 1 || '-'}/${matches.length}` : 'not found';
  }

  /** The nearest match beyond a line. Past the last one it comes round to the first. */
  next(direction: 1 | -1, from: number): Found | undefined {
    const matches = this.#caughtUp();
    const number =
      direction === 1
        ? (matches.find((each) => each > from) ?? matches[0])
        : (matches.findLast((each) => each < from) ?? matches.at(-1));
    if (number === undefined) return undefined;
    this.current = number;
    const start = this.#indexIn(number);
    return { number, span: [start, start + this.text.length] };
  }

  #indexIn(number: number): number {
    return this.#buffer.at(number)?.text.search(this.pattern) ?? -1;
  }

  #caughtUp(): readonly number[] {
    const { first, end } = this.#buffer;
    if ((this.#matches[0] ?? first) < first) this.#matches = this.#matches.filter((number) => number >= first);
    for (let number = Math.max(this.#searchedTo, first); number < end; number++)
      if (this.#indexIn(number) !== -1) this.#matches.push(number);
    this.#searchedTo = end;
    return this.#matches;
  }
}
