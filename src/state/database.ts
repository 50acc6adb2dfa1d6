import { closeSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { MIGRATIONS } from './migrations.ts';
import {
  APPLICATION_ID,
  assertKnownFormat,
  assertSound,
  indexIn,
  NewerFormat,
  readingOnly,
  sizeOf,
  WAIT_FOR_LOCK_AT_START_MS,
} from './soundness.ts';
import { witnessedIndex, witnessOf } from './witness.ts';

const UNTOUCHED = 'It was left as it was, and so were any tasks that run.';
const RESTORE = 'Restore a backup with: nomadish operator snapshot restore FILE';
const AFRESH = 'To start afresh, set NOMADISH_HOME to another folder.';

/**
 * Opens the file, or makes it, in today's format. A file that cannot be used is left as it was.
 * `wasUsed` says that there are signs of an earlier state, so that an empty file is a loss and not a beginning.
 */
export function openDatabase(
  file: string,
  migrations: readonly string[] = MIGRATIONS,
  { wasUsed = false } = {},
): Database.Database {
  let database: Database.Database | undefined;
  try {
    if (file !== ':memory:') {
      examine(file, migrations.length, wasUsed);
      // SQLite gives its side files the mode of this one.
      closeSync(openSync(file, 'a', 0o600));
    }
    database = new Database(file, { timeout: WAIT_FOR_LOCK_AT_START_MS });
    const version = database.pragma('user_version', { simple: true }) as number;
    // Only an empty file can be told so, and the next line writes its first page.
    if (version === 0) database.pragma('auto_vacuum = INCREMENTAL');
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = FULL');
    // In KiB. The kernel caches the file anyway, and what SQLite has once taken the allocator seldom gives back.
    database.pragma('cache_size = -4096');
    // What undoes one write of a batch would otherwise spill to a temporary file.
    database.pragma('temp_store = MEMORY');
    if (version < migrations.length) migrate(database, migrations, version);
    // From here on, waiting inside SQLite would stall every reader too. The store waits between turns instead.
    database.pragma('busy_timeout = 0');
    return database;
  } catch (cause) {
    database?.close();
    throw new UserError(`Cannot open the state in ${file}.`, {
      code: 'failed',
      why: isDamage(cause) ? `It is damaged: ${messageOf(cause)}.` : messageOf(cause),
      next: [UNTOUCHED, ...remediesFor(cause, file)].join('\n'),
      cause,
    });
  }
}

class LostWrites extends Error {}

function examine(file: string, newestFormat: number, wasUsed: boolean): void {
  const witnessed = witnessedIndex(file);
  if (!wasUsed && witnessed === 0 && sizeOf(file) === 0 && sizeOf(`${file}-wal`) === 0) return;
  // The first start was killed as it made the file. Only a connection that writes can undo that.
  if (!wasUsed && witnessed === 0 && sizeOf(`${file}-journal`) > 0) return;
  readingOnly(file, (database) => {
    assertKnownFormat(database, newestFormat);
    assertSound(database);
    const index = indexIn(database);
    if (index < witnessed)
      throw new LostWrites(
        `It ends at write ${index}, but ${witnessed} were saved. Its log, ${file}-wal, is damaged or missing.`,
      );
    if (index === 0 && wasUsed) throw new Error('It is empty.');
  });
}

const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(systemCodeOf(error) ?? '');

function remediesFor(cause: unknown, file: string): string[] {
  if (cause instanceof NewerFormat)
    return ['Use that version, or restore a backup from this one with: nomadish operator snapshot restore FILE'];
  if (cause instanceof LostWrites)
    return [RESTORE, `To go on without those writes, and stop the tasks that they started, delete ${witnessOf(file)}.`];
  // A full disk, a lock or a lack of rights says nothing against the file.
  return systemCodeOf(cause) && !isDamage(cause) ? [AFRESH] : [RESTORE, AFRESH];
}

function migrate(database: Database.Database, migrations: readonly string[], from: number): void {
  database.transaction(() => {
    for (const step of migrations.slice(from)) database.exec(step);
    database.pragma(`application_id = ${APPLICATION_ID}`);
    database.pragma(`user_version = ${migrations.length}`);
  })();
}
