/** Counts by key. A count that returns to zero is forgotten. */
export class Tally<Key> {
  readonly #counts = new Map<Key, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  add(key: Key, amount: number): void {
    const count = this.of(key) + amount;
    this.#total += amount;
    if (count === 0) this.#counts.delete(key);
    else this.#counts.set(key, count);
  }

  of(key: Key): number {
    return this.#counts.get(key) ?? 0;
  }

  entries(): Iterable<[Key, number]> {
    return this.#counts.entries();
  }

  /** As Nomad's JSON has it: null if empty. */
  toRecord(): Record<string, number> | null {
    return this.#counts.size > 0 ? Object.fromEntries(this.#counts) : null;
  }
}

/** Counts by the value of a property, and knows the extremes without a look at every value. */
export class PropertyTally extends Tally<string | undefined> {
  /** How many values have each count. Undefined is no value. */
  readonly #valuesByCount = new Tally<number>();

  override add(value: string | undefined, amount: number): void {
    const before = this.of(value);
    super.add(value, amount);
    if (value === undefined) return;
    if (before > 0) this.#valuesByCount.add(before, -1);
    if (before + amount > 0) this.#valuesByCount.add(before + amount, 1);
  }

  /** The different counts among the values that have any. */
  levels(): number[] {
    return Array.from(this.#valuesByCount.entries(), ([count]) => count);
  }
}
