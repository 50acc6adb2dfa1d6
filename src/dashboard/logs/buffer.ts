import type { PrefixColour } from '../../render/allocations/job-logs.ts';
import { shownText } from './line-text.ts';

export const MAX_LINES = 20_000;
export const MAX_CHARACTERS = 2 ** 23;

/** Whose a line is. */
export interface Origin {
  readonly label: string;
  readonly colour: PrefixColour;
  readonly kind: 'stdout' | 'stderr' | 'notice';
}

export class LogLine {
  readonly origin: Origin;
  readonly raw: string;
  #text: string | undefined;

  constructor(origin: Origin, raw: string) {
    this.origin = origin;
    this.raw = raw;
  }

  /** Worked out on demand, since most lines of a flood are never looked at. */
  get text(): string {
    this.#text ??= shownText(this.raw);
    return this.#text;
  }
}

/** The latest lines. Each keeps its number as older ones are dropped. */
export class LogBuffer {
  /** The number of the oldest line that is kept. */
  first = 0;
  readonly #lines: LogLine[] = [];
  #characters = 0;

  /** The number that the next line will have. */
  get end(): number {
    return this.first + this.#lines.length;
  }

  get isOverfull(): boolean {
    return this.#lines.length > MAX_LINES || this.#characters > MAX_CHARACTERS;
  }

  at(number: number): LogLine | undefined {
    return this.#lines[number - this.first];
  }

  add(origin: Origin, lines: readonly string[]): void {
    for (const raw of lines) {
      this.#lines.push(new LogLine(origin, raw));
      this.#characters += raw.length;
    }
  }

  /** Drops old lines until it is within its limits, but none from `keepFrom` on. */
  trim(keepFrom: number): void {
    let count = 0;
    for (const { raw } of this.#lines) {
      const fits = this.#lines.length - count <= MAX_LINES && this.#characters <= MAX_CHARACTERS;
      if (fits || this.first + count >= keepFrom) break;
      this.#characters -= raw.length;
      count++;
    }
    this.#lines.splice(0, count);
    this.first += count;
  }
}
