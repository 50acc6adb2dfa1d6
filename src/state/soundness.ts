// Judges a database without writing to it.

import { existsSync, rmSync, statSync } from 'node:fs';
import Database from 'better-sqlite3';

/** "NMSH", so that a database of another program is not taken for ours. */
export const APPLICATION_ID = 0x4e4d5348;
export const WAIT_FOR_LOCK_AT_START_MS = 5000;

/** A start reads all of a file up to this size. Of a larger one it leaves the history out. */
const LARGEST_READ_WHOLE_BYTES = 8 * 2 ** 20;

/** The tables that grow with history, and which of their records are in use. */
const IN_USE: Readonly<Record<string, string>> = {
  allocations: 'ended = 0',
  deployments: 'active = 1',
  evaluations: "status IN ('pending', 'blocked')",
  jobs: 'dead = 0',
  job_summaries: 'key IN (SELECT key FROM jobs WHERE dead = 0)',
  job_versions: 'key IN (SELECT job_version FROM allocations WHERE ended = 0)',
  job_submissions: 'FALSE',
  scaling_logs: 'FALSE',
};

export class NewerFormat extends Error {}

export const sideFilesOf = (file: string): string[] => [`${file}-wal`, `${file}-shm`];

export const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** A connection that may write would fold the log into the file as it closed, however damaged either is. */
export function readingOnly<Result>(file: string, read: (database: Database.Database) => Result): Result {
  // SQLite would delete the log of an empty file.
  if (sizeOf(file) === 0) throw new Error(`It is ${existsSync(file) ? 'empty' : 'missing'}.`);
  const made = sideFilesOf(file).filter((each) => !existsSync(each));
  const database = new Database(file, { readonly: true, timeout: WAIT_FOR_LOCK_AT_START_MS });
  try {
    return read(database);
  } finally {
    database.close();
    for (const each of made) rmSync(each, { force: true });
  }
}

export const tablesIn = (database: Database.Database): string[] =>
  database
    .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name")
    .pluck()
    .all() as string[];

export const recordTablesIn = (database: Database.Database): string[] =>
  tablesIn(database).filter((name) => name !== 'table_indexes');

/** That of the last write. */
export const indexIn = (database: Database.Database): number =>
  tablesIn(database).length === 0
    ? 0
    : Number(database.prepare('SELECT max(value) FROM table_indexes').pluck().get() ?? 0);

/** Throws unless it is ours, and in a format up to `newestKnown`. */
export function assertKnownFormat(database: Database.Database, newestKnown: number): void {
  if (tablesIn(database).length > 0 && database.pragma('application_id', { simple: true }) !== APPLICATION_ID)
    throw new Error('It is the database of another program.');
  const format = database.pragma('user_version', { simple: true }) as number;
  if (format > newestKnown)
    throw new NewerFormat(
      `A newer nomadish wrote it, in format ${format}. This one reads up to format ${newestKnown}.`,
    );
}

/** Throws unless all that an agent needs can be read. With `isThorough`, that goes for any amount of history too. */
export function assertSound(database: Database.Database, { isThorough = false } = {}): void {
  const bytes = sizeOf(database.name);
  const figure = (name: string): number => database.pragma(name, { simple: true }) as number;
  if (bytes % figure('page_size') !== 0) throw new Error('It ends in the middle of a page.');
  // SQLite notices this by itself only while there is no log.
  if (bytes + sizeOf(`${database.name}-wal`) < figure('page_count') * figure('page_size'))
    throw new Error('It is damaged: its end is missing.');
  const isReadWhole = isThorough || bytes <= LARGEST_READ_WHOLE_BYTES;
  const check = (pragma: string): void => {
    const finding = String(database.pragma(pragma, { simple: true }));
    if (finding !== 'ok') throw new Error(`It is damaged: ${finding.replace(/^\*.*\n/, '').split('\n')[0]}`);
  };
  if (isReadWhole) check(isThorough ? 'integrity_check(1)' : 'quick_check(1)');
  for (const table of recordTablesIn(database)) {
    const inUse = isReadWhole ? undefined : IN_USE[table];
    if (!isReadWhole && !inUse) check(`quick_check("${table}")`);
    // SQLite checks how pages are linked, and not what they hold.
    const garbled = `SELECT 1 FROM "${table}" WHERE ${inUse ?? 'TRUE'} AND NOT json_valid(body)`;
    if (database.prepare(garbled).get()) throw new Error(`It is damaged: a record in ${table} is garbled.`);
  }
}
