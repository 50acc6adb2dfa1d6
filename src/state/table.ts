import type Database from 'better-sqlite3';
import type { Indexed } from '../model/record.ts';

type ColumnValue = string | number | boolean;

export interface TableSpec<Row, Column extends string> {
  readonly name: string;
  readonly key: (row: Row) => string;
  readonly columns: Readonly<Record<Column, (row: Row) => ColumnValue>>;
  /** Which records are worth keeping parsed in memory. By default all are; history should not be. */
  readonly isHot?: (row: Row) => boolean;
}

/** Conditions that must all hold. One that is undefined is no condition. */
export type Where<Column extends string> = {
  readonly [Name in Column | 'key']?: ColumnValue | { readonly atMost: number } | { readonly startsWith: string };
};

export interface Order<Column extends string> {
  /** Ties, and everything if this is left out, go by key. */
  readonly by?: readonly (Column | `${Column} DESC`)[];
  readonly limit?: number;
}

export interface ReadableTable<Row, Column extends string = never> {
  readonly name: string;
  /** The last write that changed this table. */
  readonly index: number;
  get(key: string): Row | undefined;
  find(where?: Where<Column>, order?: Order<Column>): Row[];
  has(where: Where<Column>): boolean;
  /** The values that a text column has among the records that match. No record is parsed. */
  distinct(column: Column | 'key', where: Where<Column>): string[];
  /** From now on, the set is given the key of each record that is written or rolled back. Its holder empties it. */
  watchKeys(): Set<string>;
}

/** How a table learns which write it is part of, and tells that write what it did. */
export interface Journal {
  writeIndex(): number;
  indexOf(table: string): number;
  record(table: string, key: string, before: Indexed | undefined, after: Indexed | undefined): void;
}

const MOST_HOT_RECORDS = 50_000;

/** Records of one kind. They are never changed in place, so all readers can share one parsed copy. */
export class Table<Row extends Indexed, Column extends string> implements ReadableTable<Row, Column> {
  readonly name: string;
  readonly #spec: TableSpec<Row, Column>;
  readonly #database: Database.Database;
  readonly #journal: Journal;
  readonly #columns: readonly [name: string, extract: (row: Row) => ColumnValue][];
  readonly #bodySql: string;
  readonly #columnsSql: string;
  readonly #insertSql: string;
  readonly #statements = new Map<string, Database.Statement>();
  readonly #hot = new Map<string, Row>();
  readonly #watchers: Set<string>[] = [];

  constructor(spec: TableSpec<Row, Column>, database: Database.Database, journal: Journal) {
    this.name = spec.name;
    this.#spec = spec;
    this.#database = database;
    this.#journal = journal;
    this.#columns = Object.entries(spec.columns);
    const names = Object.keys(spec.columns);
    const allNames = ['key', 'body', ...names];
    this.#bodySql = `SELECT body FROM ${spec.name} WHERE key = ?`;
    this.#columnsSql = `SELECT json_array(${names}) FROM ${spec.name} WHERE key = ?`;
    this.#insertSql = `INSERT INTO ${spec.name} (${allNames}) VALUES (${allNames.map(() => '?')})`;
  }

  get index(): number {
    return this.#journal.indexOf(this.name);
  }

  get(key: string): Row | undefined {
    const hot = this.#hot.get(key);
    if (hot) return hot;
    const body = this.#prepared(this.#bodySql).get(key) as string | undefined;
    return body === undefined ? undefined : this.#remember(key, JSON.parse(body));
  }

  find(where: Where<Column> = {}, { by = [], limit = -1 }: Order<Column> = {}): Row[] {
    const { sql, values } = conditions(where);
    // The plus keeps SQLite from walking the whole table in key order to save itself a sort.
    // A limit that is bound rather than written makes it compile the statement again at every call.
    const select = `SELECT key FROM ${this.name} WHERE ${sql} ORDER BY ${[...by, '+key'].join(', ')} LIMIT ${limit}`;
    return (this.#prepared(select).all(...values) as string[]).map((key) => this.get(key) as Row);
  }

  has(where: Where<Column>): boolean {
    const { sql, values } = conditions(where);
    return this.#prepared(`SELECT 1 FROM ${this.name} WHERE ${sql} LIMIT 1`).get(...values) !== undefined;
  }

  distinct(column: Column | 'key', where: Where<Column>): string[] {
    const { sql, values } = conditions(where);
    return this.#prepared(`SELECT DISTINCT +${column} FROM ${this.name} WHERE ${sql}`).all(...values) as string[];
  }

  watchKeys(): Set<string> {
    const keys = new Set<string>();
    this.#watchers.push(keys);
    return keys;
  }

  /** Adds or replaces a record, and returns it with its indexes filled in. */
  put(record: Row): Row {
    const key = this.#spec.key(record);
    const before = this.get(key);
    const writeIndex = this.#journal.writeIndex();
    const row = {
      ...record,
      CreateIndex: before?.CreateIndex ?? (record.CreateIndex || writeIndex),
      ModifyIndex: writeIndex,
    };
    this.#journal.record(this.name, key, before, row);
    if (before) this.#update(key, row);
    else this.#insert(key, row);
    this.forget(key);
    return this.#remember(key, row);
  }

  delete(record: Row): void {
    const key = this.#spec.key(record);
    const before = this.get(key);
    if (!before) return;
    this.#journal.record(this.name, key, before, undefined);
    this.#prepared(`DELETE FROM ${this.name} WHERE key = ?`).run(key);
    this.forget(key);
  }

  /** Drops the parsed copy, as after a write that was rolled back. */
  forget(key: string): void {
    this.#hot.delete(key);
    for (const keys of this.#watchers) keys.add(key);
  }

  #insert(key: string, row: Row): void {
    const values = this.#columns.map(([, extract]) => bindable(extract(row)));
    this.#prepared(this.#insertSql).run(key, JSON.stringify(row), ...values);
  }

  /** SQLite rewrites a page of every index whose column is set, even to the same value, so only changes are set. */
  #update(key: string, row: Row): void {
    const stored: unknown[] = JSON.parse(this.#prepared(this.#columnsSql).get(key) as string);
    const changed = this.#columns
      .map(([name, extract]) => ({ name, value: bindable(extract(row)) }))
      .filter(({ value }, place) => value !== stored[place]);
    const settings = ['body', ...changed.map(({ name }) => name)].map((name) => `${name} = ?`);
    const sql = `UPDATE ${this.name} SET ${settings} WHERE key = ?`;
    this.#prepared(sql).run(JSON.stringify(row), ...changed.map(({ value }) => value), key);
  }

  #remember(key: string, row: Row): Row {
    this.#hot.delete(key);
    if (this.#spec.isHot?.(row) ?? true) this.#hot.set(key, row);
    if (this.#hot.size > MOST_HOT_RECORDS) this.#hot.delete(this.#hot.keys().next().value ?? '');
    return row;
  }

  #prepared(sql: string): Database.Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement.reader ? statement.pluck() : statement);
    }
    return statement;
  }
}

const bindable = (value: ColumnValue): string | number => (typeof value === 'boolean' ? Number(value) : value);

function conditions(where: Where<string>): { sql: string; values: (string | number)[] } {
  const tests = Object.entries(where).flatMap(([column, wanted]): [string, string | number][] => {
    if (wanted === undefined) return [];
    if (typeof wanted !== 'object') return [[`${column} = ?`, bindable(wanted)]];
    if ('atMost' in wanted) return [[`${column} <= ?`, wanted.atMost]];
    return [
      [`${column} >= ?`, wanted.startsWith],
      [`${column} < ?`, `${wanted.startsWith}\u{10ffff}`],
    ];
  });
  return { sql: tests.map(([test]) => test).join(' AND ') || 'TRUE', values: tests.map(([, value]) => value) };
}
