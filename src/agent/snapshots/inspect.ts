import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../../base/errors.ts';
import type { SnapshotSummary } from '../../model/cluster/snapshot.ts';
import { rehearsalOf } from '../../server/rehearsal.ts';
import { openDatabase } from '../../state/database.ts';
import { MIGRATIONS } from '../../state/migrations.ts';
import { assertKnownFormat, assertSound, NewerFormat, readingOnly, recordTablesIn } from '../../state/soundness.ts';
import { assertSqliteLoads } from '../../state/sqlite.ts';
import { Store } from '../../state/store.ts';
import { comesOfFullDisk } from '../full-disk.ts';
import { DATABASE, damagedSnapshot, KEY_FILE, newerSnapshot, unpackSnapshot } from './archive.ts';
import { withScratch } from './scratch.ts';

export const inspectSnapshot = (source: Readable): Promise<SnapshotSummary> =>
  withScratch(tmpdir(), 'read the snapshot', (folder) => openSnapshot(source, folder));

/** Unpacks a snapshot, checks all of it, and brings its database to today's format. */
export async function openSnapshot(source: Readable, folder: string): Promise<SnapshotSummary> {
  assertSqliteLoads();
  const { Version, CreatedAt, Home, Checksums } = await unpackSnapshot(source, folder);
  const file = join(folder, DATABASE);
  try {
    readingOnly(file, (database) => {
      assertKnownFormat(database, MIGRATIONS.length);
      assertSound(database, { isThorough: true });
    });
  } catch (error) {
    if (comesOfFullDisk(error)) throw error;
    if (error instanceof NewerFormat) throw newerSnapshot(Version);
    throw damagedSnapshot(`Its database cannot be used. ${messageOf(error)}`);
  }
  const database = openDatabase(file);
  try {
    const { index, state } = new Store(database);
    const count = (table: string): number =>
      database.prepare(`SELECT count(*) FROM "${table}"`).pluck().get() as number;
    return {
      Version,
      CreatedAt,
      Home,
      Index: index,
      Rehearsal: rehearsalOf(state),
      Keys: Object.keys(Checksums).flatMap((name) => KEY_FILE.exec(name)?.[1] ?? []),
      Records: Object.fromEntries(recordTablesIn(database).map((table) => [table, count(table)])),
    };
  } finally {
    database.close();
  }
}
