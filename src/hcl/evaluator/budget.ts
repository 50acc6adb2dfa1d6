import type { Range } from '../diagnostic.ts';
import { chainTooLong, LimitError, MAX_EVALUATION_DEPTH, MAX_NESTING, MAX_STEPS, nestedTooDeeply } from '../limits.ts';
import { isMapping, isSequence, type Value } from '../value.ts';

const CHARACTERS_PER_STEP = 16;
/** Finding the decimal digits of a fraction is the dearest thing that can happen to a single value. */
const STEPS_PER_FRACTION = 100;
/** An exception costs about as much as this many steps, and `try` can raise one in every round of a loop. */
export const STEPS_PER_FAILURE = 40;

interface Extent {
  readonly steps: number;
  readonly depth: number;
}

/** Bounds the time, memory and stack of one reading. */
export class Budget {
  private stepsLeft: number;
  private depth = 0;
  private readonly extents = new WeakMap<object, Extent>();

  constructor(sourceLength: number) {
    this.stepsLeft = MAX_STEPS + sourceLength;
  }

  spend(steps: number, range: Range): void {
    this.stepsLeft -= steps;
    if (this.stepsLeft >= 0) return;
    const detail = `Loops, dynamic blocks and functions may take ${MAX_STEPS} steps in all, and here they took more.`;
    throw new LimitError(range, 'Expansion too large', detail);
  }

  /** Pays for walking a whole value. Shared parts count each time, so that repeated doubling is not free. */
  spendOn(value: Value, range: Range): void {
    this.spend(this.extentOf(value, range).steps, range);
  }

  enter(range: Range): void {
    this.spend(1, range);
    if (++this.depth > MAX_EVALUATION_DEPTH) throw chainTooLong(range);
  }

  leave(): void {
    this.depth--;
  }

  /** Refuses a value that is too deep to walk. */
  extentOf(value: Value, range: Range): Extent {
    if (typeof value === 'string') return { steps: 1 + value.length / CHARACTERS_PER_STEP, depth: 0 };
    if (!isSequence(value) && !isMapping(value)) {
      return { steps: typeof value === 'object' && value?.isSmallInteger === false ? STEPS_PER_FRACTION : 1, depth: 0 };
    }
    const known = this.extents.get(value);
    if (known) return known;
    const extent = { steps: 1, depth: 1 };
    for (const part of isSequence(value) ? value.items : [...value.entries.keys(), ...value.entries.values()]) {
      const { steps, depth } = this.extentOf(part, range);
      extent.steps += steps;
      extent.depth = Math.max(extent.depth, depth + 1);
    }
    if (extent.depth > MAX_NESTING) throw nestedTooDeeply(range);
    this.extents.set(value, extent);
    return extent;
  }
}
