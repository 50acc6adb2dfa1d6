import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import type { Home } from '../model/cluster/home.ts';
import { type ClusterCopy, encodeRehearsal } from '../model/cluster/rehearsal.ts';
import { simulatedReport } from '../runtime/simulated/report.ts';
import { putCopy } from '../server/rehearsal.ts';
import { openDatabase } from '../state/database.ts';
import { keyringIn } from '../state/keyring.ts';
import { countOnFrom, Store } from '../state/store.ts';
import { systemClock } from '../system/clock.ts';

/** Gives a home that no agent knows of its first state. `key` is the one that the copy was stripped with. */
export async function storeCopy(home: Home, copy: ClusterCopy, key: Buffer): Promise<void> {
  keyringIn(home.keysFolder).add('stripping', key);
  writeFileSync(home.rehearsalNote, encodeRehearsal(copy.rehearsal));
  const database = openDatabase(home.databaseFile);
  countOnFrom(database, copy.index);
  const store = new Store(database);
  const now = systemClock.now();
  try {
    await store.write('import', (tables, changes) =>
      putCopy({ ...tables, changes, index: changes.index, now, newId: randomUUID }, copy, (allocation, node) =>
        simulatedReport(allocation, node, allocation.TaskStates ?? {}, now),
      ),
    );
  } finally {
    store.close();
  }
}
