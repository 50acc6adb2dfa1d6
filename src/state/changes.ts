import type { ReadableTable } from './table.ts';

/** What one write did to one record, all told. `before` is undefined for a new one, `after` for a deleted one. */
export interface Change<Row> {
  readonly before: Row | undefined;
  readonly after: Row | undefined;
}

type AnyTable<Row> = Pick<ReadableTable<Row>, 'name' | 'get'>;

/** What one write changed. */
export class Changes {
  readonly index: number;
  /** Why it was made, in the words of Nomad's event stream, such as `JobRegistered`. */
  readonly cause: string;
  readonly #byTable = new Map<string, Map<string, Change<unknown>>>();

  constructor(index: number, cause: string) {
    this.index = index;
    this.cause = cause;
  }

  /** The names of the tables that changed. */
  get tables(): string[] {
    return [...this.#byTable.keys()];
  }

  touches(table: Pick<AnyTable<unknown>, 'name'>): boolean {
    return this.#byTable.has(table.name);
  }

  in<Row>(table: AnyTable<Row>): Change<Row>[] {
    return [...(this.#byTable.get(table.name)?.values() ?? [])] as Change<Row>[];
  }

  /** Whether any record that was written passes the test, as it is now or was when it was deleted. */
  someIn<Row>(table: Pick<AnyTable<Row>, 'name'>, passes: (record: Row) => boolean): boolean {
    for (const { before, after } of this.#byTable.get(table.name)?.values() ?? []) {
      const record = after ?? before;
      if (record && passes(record as Row)) return true;
    }
    return false;
  }

  keysIn(table: Pick<AnyTable<unknown>, 'name'>): Iterable<string> {
    return this.#byTable.get(table.name)?.keys() ?? [];
  }

  record(table: string, key: string, before: unknown, after: unknown): void {
    const changes = this.#byTable.get(table) ?? new Map<string, Change<unknown>>();
    this.#byTable.set(table, changes);
    changes.set(key, { before: changes.has(key) ? changes.get(key)?.before : before, after });
  }
}
