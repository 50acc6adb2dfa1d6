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
