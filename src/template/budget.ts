import { type Nanos, SECOND } from '../base/time.ts';
import { fail } from './error.ts';
import { Dict, isList, Struct, type Value } from './value.ts';

const MAX_STEPS = 5_000_000;
/** Steps only estimate time, so the clock has the last word. */
const MAX_SECONDS = 3;
/** An ordinary template ends sooner, and so cannot fail because the machine was busy or asleep. */
const STEPS_PER_GLANCE = 20_000;
const MAX_CHARACTERS = 16 * 2 ** 20;
export const MAX_DEPTH = 250;
/** A question to the source, which may read a file or decrypt a variable. */
export const STEPS_PER_LOOK_UP = 200;
const CHARACTERS_PER_STEP = 32;
/** An item takes more memory, and more time to print, than a step of the evaluator. */
const STEPS_PER_ITEM = 2;

/** Rendering blocks the agent, so all work is counted, and paid for before it is done wherever it could be large. */
export class Budget {
  readonly #now: () => Nanos;
  #steps = 0;
  #nextGlance = STEPS_PER_GLANCE;
  #deadline: Nanos | undefined;

  constructor(now: () => Nanos) {
    this.#now = now;
  }

  spend(steps: number): void {
    this.#steps += Math.max(steps, 0);
    if (this.#steps > MAX_STEPS) fail(`the template takes more than the limit of ${MAX_STEPS / 1e6} million steps`);
    if (this.#steps < this.#nextGlance) return;
    this.#nextGlance = this.#steps + STEPS_PER_GLANCE;
    const now = this.#now();
    this.#deadline ??= now + MAX_SECONDS * SECOND;
    if (now > this.#deadline) fail(`the template takes more than the limit of ${MAX_SECONDS} seconds`);
  }

  spendOnText(length: number): void {
    checkLength(length);
    this.spend(length / CHARACTERS_PER_STEP);
  }

  spendOnItems(count: number): void {
    this.spend(count * STEPS_PER_ITEM);
  }

  /** For work that visits all of a value. A list can hold another many times over, and a map can hold itself. */
  spendOnWhole(whole: Value, stepsPerCharacter = 0): void {
    let length = 0;
    const visit = (value: Value, depth: number): void => {
      if (depth > MAX_DEPTH) fail(`a value holds itself, or is more than ${MAX_DEPTH} levels deep`);
      if (typeof value === 'string') length += value.length;
      const parts =
        value instanceof Struct ? value.fields.values() : value instanceof Dict || isList(value) ? value : [];
      for (const part of parts) {
        this.spendOnItems(1);
        visit(part, depth + 1);
      }
    };
    visit(whole, 0);
    this.spendOnText(length);
    this.spend(length * stepsPerCharacter);
  }
}

export function checkLength(length: number): void {
  if (length > MAX_CHARACTERS) fail(`the text grows past the limit of ${MAX_CHARACTERS / 2 ** 20} Mi characters`);
}
