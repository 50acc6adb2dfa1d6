import { closeSync, openSync } from 'node:fs';
import Database from 'better-sqlite3';
import { messageOf, UserError } from '../base/errors.ts';
import { MIGRATIONS } from './migrations.ts';

/** "NMSH", so that a database of another program is not taken for ours. */
const APPLICATION_ID = 0x4e4d5348;
const WAIT_FOR_LOCK_AT_START_MS = 5000;

/** Opens the file, or makes it, in today's format. A file that cannot be used is left as it was. */
export function openDatabase(file: string, migrations: readonly string[] = MIGRATIONS): Database.Database {
  let database: Database.Database | undefined;
  try {
    // SQLite gives its side files the mode of this one.
    if (file !== ':memory:') closeSync(openSync(file, 'a', 0o600));
    database = new Database(file, { timeout: WAIT_FOR_LOCK_AT_START_MS });
    const version = formatVersion(database, migrations.length);
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = FULL');
    if (version < migrations.length) migrate(database, migrations, version);
    // From here on, waiting inside SQLite would stall every reader too. The store waits between turns instead.
    database.pragma('busy_timeout = 0');
    return database;
  } catch (cause) {
    database?.close();
    throw new UserError(`Cannot open the state in ${file}.`, {
      code: 'failed',
      why: messageOf(cause),
      next: 'The file was left as it was. To start afresh, set NOMADISH_HOME to another folder.',
      cause,
    });
  }
}

function formatVersion(database: Database.Database, newestKnown: number): number {
  const isEmpty = database.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
  if (!isEmpty && database.pragma('application_id', { simple: true }) !== APPLICATION_ID) {
    throw new Error('It is the database of another program.');
  }
  const version = database.pragma('user_version', { simple: true }) as number;
  if (version > newestKnown) {
    throw new Error(`A newer nomadish wrote it, in format ${version}. This one reads up to format ${newestKnown}.`);
  }
  return version;
}

function migrate(database: Database.Database, migrations: readonly string[], from: number): void {
  database.transaction(() => {
    for (const step of migrations.slice(from)) database.exec(step);
    database.pragma(`application_id = ${APPLICATION_ID}`);
    database.pragma(`user_version = ${migrations.length}`);
  })();
}
