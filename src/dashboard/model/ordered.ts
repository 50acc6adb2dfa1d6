import { compare } from '../../base/collections.ts';

/** Rows by key, and in order. After a change, only the rows that changed are sorted into the rest. */
export class Ordered<Row extends object> {
  readonly #byKey = new Map<string, Row>();
  readonly #keyOf: (row: Row) => string;
  readonly #order: (a: Row, b: Row) => number;
  #sorted: readonly Row[] = [];
  readonly #arrived = new Set<Row>();
  readonly #departed = new Set<Row>();

  constructor(keyOf: (row: Row) => string, order: (a: Row, b: Row) => number) {
    this.#keyOf = keyOf;
    this.#order = (a, b) => order(a, b) || compare(keyOf(a), keyOf(b));
  }

  /** The same array for as long as nothing changes. */
  get rows(): readonly Row[] {
    if (this.#arrived.size + this.#departed.size === 0) return this.#sorted;
    const stayed = this.#sorted.filter((row) => !this.#departed.has(row));
    this.#sorted = merge(stayed, [...this.#arrived].sort(this.#order), this.#order);
    this.#arrived.clear();
    this.#departed.clear();
    return this.#sorted;
  }

  get size(): number {
    return this.#byKey.size;
  }

  get(key: string): Row | undefined {
    return this.#byKey.get(key);
  }

  /** In no order. */
  values(): Iterable<Row> {
    return this.#byKey.values();
  }

  put(row: Row): void {
    const key = this.#keyOf(row);
    this.#retire(this.#byKey.get(key));
    this.#byKey.set(key, row);
    this.#arrived.add(row);
  }

  delete(key: string): void {
    this.#retire(this.#byKey.get(key));
    this.#byKey.delete(key);
  }

  replace(rows: readonly Row[]): void {
    this.#byKey.clear();
    this.#arrived.clear();
    this.#departed.clear();
    this.#sorted = [];
    for (const row of rows) this.put(row);
  }

  #retire(row: Row | undefined): void {
    if (row && !this.#arrived.delete(row)) this.#departed.add(row);
  }
}

/** Comparing names is dear, so each of the few is placed among the many by halving. */
function merge<Row>(many: readonly Row[], few: readonly Row[], order: (a: Row, b: Row) => number): Row[] {
  const merged: Row[] = [];
  let taken = 0;
  for (const row of few) {
    let [low, high] = [taken, many.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (order(many[middle] as Row, row) < 0) low = middle + 1;
      else high = middle;
    }
    while (taken < low) merged.push(many[taken++] as Row);
    merged.push(row);
  }
  return merged.concat(many.slice(taken));
}
