import type Database from 'better-sqlite3';
import type { Home } from '../model/cluster/home.ts';
import { namesIn } from '../runtime/files.ts';
import { allRecordsFolder } from '../runtime/folders.ts';
import { openDatabase } from '../state/database.ts';
import { MIGRATIONS } from '../state/migrations.ts';
import type { Reserve } from '../state/reserve.ts';
import { Store } from '../state/store.ts';
import { keepWitness } from '../state/witness.ts';
import type { Defer } from './ground.ts';
import { finishRestore } from './snapshots/restore.ts';

export { assertSqliteLoads } from '../state/sqlite.ts';

/** The caller holds the home's lock. */
export async function openState(
  home: Home,
  reserve: Reserve,
  defer: Defer,
): Promise<{ database: Database.Database; store: Store }> {
  await finishRestore(home);
  // An agent that began afresh here would kill every task as one that nobody wants.
  const wasUsed = [home.keysFolder, allRecordsFolder(home.allocationsFolder)].some((each) => namesIn(each).length > 0);
  const database = openDatabase(home.databaseFile, MIGRATIONS, { wasUsed });
  const store = new Store(database, {}, reserve);
  defer(() => store.close());
  defer(keepWitness(store, home.databaseFile));
  return { database, store };
}
