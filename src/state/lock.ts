import Database from 'better-sqlite3';
import { systemCodeOf } from '../base/errors.ts';
import { assertSqliteLoads } from './sqlite.ts';

/** Long enough that of two processes which ask at the same instant, one wins. */
const CONTEST_MS = 50;

/**
 * Takes an exclusive lock on `file`, and returns a function that releases it; undefined if another process has it.
 * Node has no `flock`, so this borrows SQLite's. The kernel releases it however the process ends.
 */
export function tryLock(file: string): (() => void) | undefined {
  assertSqliteLoads();
  const database = new Database(file, { timeout: CONTEST_MS });
  try {
    database.pragma('journal_mode = MEMORY');
    database.exec('BEGIN EXCLUSIVE');
    return () => void database.close();
  } catch (error) {
    database.close();
    if (systemCodeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}
