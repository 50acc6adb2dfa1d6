import { setImmediate as nextTurn } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { Changes } from './changes.ts';
import type { Reserve } from './reserve.ts';
import type { Journal } from './table.ts';
import { openTables, type State, type Tables } from './tables.ts';

export interface StoreLimits {
  /** How long a write waits while another program has the database locked. */
  readonly lockedOutMs: number;
  readonly waitingWrites: number;
  /** A commit holds the event loop, so a long queue is taken in several. */
  readonly longestBatchMs: number;
}

const DEFAULT_LIMITS: StoreLimits = { lockedOutMs: 5000, waitingWrites: 20_000, longestBatchMs: 20 };
const RETRY_LOCK_MS = 20;
/** Two megabytes. */
const PAGES_RELEASED_PER_TURN = 512;

interface Write {
  readonly cause: string;
  readonly perform: (tables: Tables, changes: Changes) => unknown;
  readonly queuedAtMs: number;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

interface Performed {
  readonly write: Write;
  readonly changes: Changes;
  readonly result: unknown;
}

/**
 * The one way to change state. A write is a synchronous function, so nobody can read half of one.
 * Writes that wait together share a commit, and so one flush to disk; each has an index of its own and fails alone.
 */
export class Store {
  readonly state: State;
  readonly #tables: Tables;
  readonly #database: Database.Database;
  readonly #limits: StoreLimits;
  readonly #reserve: Reserve | undefined;
  readonly #listeners = new Set<(changes: Changes) => void>();
  readonly #saveIndex: Database.Statement;
  /** Within a transaction, this is a savepoint. */
  readonly #atomically: (perform: () => unknown) => unknown;
  readonly #indexes: Map<string, number>;
  #waiting: Write[] = [];
  #current: Changes | undefined;
  #isFlushDue = false;

  constructor(database: Database.Database, limits: Partial<StoreLimits> = {}, reserve?: Reserve) {
    this.#database = database;
    this.#limits = { ...DEFAULT_LIMITS, ...limits };
    this.#reserve = reserve;
    this.#indexes = new Map(
      database.prepare('SELECT name, value FROM table_indexes').raw().all() as [string, number][],
    );
    this.#saveIndex = database.prepare('REPLACE INTO table_indexes (name, value) VALUES (?, ?)');
    this.#atomically = database.transaction((perform: () => unknown) => perform());
    this.#tables = openTables(database, this.#journal());
    this.state = this.#tables;
  }

  /** That of the last write. It starts at 1, because to a blocking query 0 means "do not wait". */
  get index(): number {
    return Math.max(1, ...this.#indexes.values());
  }

  get isIdle(): boolean {
    return this.#waiting.length === 0;
  }

  /** Resolves once the write is on disk and every listener has heard of it. One that changes nothing moves no index. */
  write<Result>(cause: string, perform: (tables: Tables, changes: Changes) => Result): Promise<Result> {
    if (!this.#database.open) return Promise.reject(unsaved('The agent is stopping.'));
    if (this.#waiting.length >= this.#limits.waitingWrites)
      return Promise.reject(unsaved('Too many changes are waiting.'));
    return new Promise((resolve, reject) => {
      this.#waiting.push({
        cause,
        perform,
        queuedAtMs: performance.now(),
        resolve: resolve as Write['resolve'],
        reject,
      });
      this.#flushSoon(setImmediate);
    });
  }

  /** The change feed: every write that changed something, in order, after its commit. Returns a way to stop. */
  subscribe(listener: (changes: Changes) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Gives back the disk and memory that deleted records took. If it cannot, later writes use that room again. */
  async releaseSpace(): Promise<void> {
    const database = this.#database;
    try {
      const freePages = database.open ? Number(database.pragma('freelist_count', { simple: true })) : 0;
      for (let released = 0; released < freePages && database.open; released += PAGES_RELEASED_PER_TURN) {
        database.exec(`PRAGMA incremental_vacuum(${PAGES_RELEASED_PER_TURN})`);
        await nextTurn();
      }
      if (database.open) database.exec('PRAGMA wal_checkpoint(TRUNCATE); PRAGMA shrink_memory');
    } catch (error) {
      if (!isStorageFailure(error)) throw error;
    }
  }

  close(): void {
    for (const { reject } of this.#waiting.splice(0)) reject(unsaved('The agent is stopping.'));
    this.#database.close();
  }

  #journal(): Journal {
    const current = (): Changes => {
      if (!this.#current) throw new Error('a table was changed outside a write');
      return this.#current;
    };
    return {
      writeIndex: () => current().index,
      indexOf: (table) => this.#indexes.get(table) ?? 1,
      record: (...change) => current().record(...change),
    };
  }

  #flushSoon(schedule: (flush: () => void) => void): void {
    if (this.#isFlushDue || this.isIdle) return;
    this.#isFlushDue = true;
    schedule(() => {
      this.#isFlushDue = false;
      if (this.isIdle) return;
      if (this.#begin()) this.#commitBatch();
      this.#flushSoon(setImmediate);
    });
  }

  #begin(): boolean {
    try {
      this.#database.exec('BEGIN IMMEDIATE');
      return true;
    } catch (error) {
      const isLocked = systemCodeOf(error)?.startsWith('SQLITE_BUSY');
      const why = isLocked ? 'Another program has the database locked.' : messageOf(error);
      const cutoffMs = performance.now() - (isLocked ? this.#limits.lockedOutMs : 0);
      while (this.#waiting[0] && this.#waiting[0].queuedAtMs <= cutoffMs)
        this.#waiting.shift()?.reject(unsaved(why, error));
      this.#flushSoon((flush) => setTimeout(flush, RETRY_LOCK_MS));
      return false;
    }
  }

  #commitBatch(): void {
    const batch: Performed[] = [];
    try {
      let { index } = this;
      const endsAtMs = performance.now() + this.#limits.longestBatchMs;
      do {
        const performed = this.#perform(this.#waiting.shift() as Write, index + 1);
        if (performed) batch.push(performed);
        if (performed?.changes.tables.length) index++;
      } while (!this.isIdle && performance.now() < endsAtMs);
      this.#commit();
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
      for (const { write, changes } of batch) this.#undo(write, changes, error);
      return;
    }
    const effective = batch.map(({ changes }) => changes).filter(({ tables }) => tables.length > 0);
    for (const { tables, index } of effective) for (const table of tables) this.#indexes.set(table, index);
    for (const changes of effective) for (const listener of this.#listeners) listener(changes);
    for (const { write, result } of batch) write.resolve(result);
  }

  #commit(): void {
    const takeBack = this.#reserve?.lend();
    try {
      this.#database.exec('COMMIT');
    } finally {
      takeBack?.();
    }
  }

  #perform(write: Write, index: number): Performed | undefined {
    const changes = new Changes(index, write.cause);
    this.#current = changes;
    try {
      const result = this.#atomically(() => {
        const result = write.perform(this.#tables, changes);
        for (const table of changes.tables) this.#saveIndex.run(table, index);
        return result;
      });
      return { write, changes, result };
    } catch (error) {
      this.#undo(write, changes, error);
      // Some errors, such as a full disk, make SQLite roll back the whole batch.
      if (!this.#database.inTransaction) throw error;
      return undefined;
    } finally {
      this.#current = undefined;
    }
  }

  #undo(write: Write, changes: Changes, error: unknown): void {
    for (const table of Object.values(this.#tables)) for (const key of changes.keysIn(table)) table.forget(key);
    write.reject(isStorageFailure(error) ? unsaved(messageOf(error), error) : error);
  }
}

const isStorageFailure = (error: unknown): boolean =>
  /^SQLITE_(FULL|IOERR|CORRUPT|READONLY|BUSY|NOMEM|CANTOPEN)/.test(systemCodeOf(error) ?? '');

const unsaved = (why: string, cause?: unknown): UserError =>
  new UserError('The change was not saved.', { code: 'unavailable', why, cause });

/** Before a store is opened for records that come with indexes of their own: every write will have a higher one. */
export function countOnFrom(database: Database.Database, index: number): void {
  database.prepare("INSERT INTO table_indexes (name, value) VALUES ('origin', ?)").run(index);
}
