import { createReadStream, openSync } from 'node:fs';
import { copyFile, mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { VERSION } from '../../base/version.ts';
import type { SavedSnapshot } from '../../http/routes/snapshots.ts';
import type { Home } from '../../model/cluster/home.ts';
import { namesIn } from '../../runtime/files.ts';
import { DATABASE, digestOf, KEY_FILE, packSnapshot } from './archive.ts';
import { withScratch } from './scratch.ts';

/** A megabyte, which takes about a millisecond. */
const PAGES_PER_TURN = 256;

/** The cluster goes on meanwhile. The snapshot holds every write up to one moment, and none after it. */
export const saveSnapshot = (home: Home, database: Database.Database, signal: AbortSignal): Promise<SavedSnapshot> =>
  withScratch(home.privateFolder, 'save a snapshot', async (folder) => {
    await copyDatabase(database, join(folder, DATABASE), signal);
    // A key is on disk before anything that it seals, and never changes. So those that are there now are enough.
    const keys = namesIn(home.keysFolder)
      .map((name) => `keys/${name}`)
      .filter((name) => KEY_FILE.test(name));
    await mkdir(join(folder, 'keys'));
    for (const name of keys) await copyFile(join(home.privateFolder, name), join(folder, name));

    const archive = join(folder, 'archive');
    const about = { Version: VERSION, CreatedAt: new Date().toISOString(), Home: home.folder };
    await packSnapshot(about, folder, [DATABASE, ...keys], archive);
    const sha256 = await digestOf(archive);
    signal.throwIfAborted();
    // The open file outlasts its folder.
    return { sha256, bytes: createReadStream('', { fd: openSync(archive, 'r'), signal }).on('error', () => {}) };
  });

/** SQLite carries the writes of the same connection over to a copy that is under way, so it never has to begin again. */
async function copyDatabase(database: Database.Database, path: string, signal: AbortSignal): Promise<void> {
  const copy = await open(path, 'wx', 0o600);
  let _flushing: Promise<unknown> | undefined;
  const progress = (): number => {
    signal.throwIfAborted();
    // SQLite flushes the copy at the end, on this thread. That is brief only if little is left to flush.
    _flushing ??= Promise.allSettled([copy.datasync()]).then(() => {
      _flushing = undefined;
    });
    return PAGES_PER_TURN;
  };
  try {
    await database.backup(path, { progress });
  } finally {
    await copy.close();
  }
}
