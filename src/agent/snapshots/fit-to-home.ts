// A snapshot says what a cluster should be. What has happened on the machine since, and what belongs to the home, stays.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { hasEnded, isWanted } from '../../model/allocations/allocation.ts';
import type { Home } from '../../model/cluster/home.ts';
import { UNSTORED } from '../../model/record.ts';
import { MKDIR_PLUGIN } from '../../model/volumes/host-volume.ts';
import { folderRightsOf } from '../../server/host-volumes/rules.ts';
import { rehearsalOf } from '../../server/rehearsal.ts';
import type { Settings } from '../../server/settings.ts';
import { openDatabase } from '../../state/database.ts';
import { readingOnly, recordTablesIn, tablesIn } from '../../state/soundness.ts';
import { Store } from '../../state/store.ts';
import type { State, StoredAllocation } from '../../state/tables.ts';
import { witnessedIndex } from '../../state/witness.ts';
import { volumeFoldersIn } from '../volume-folders.ts';

/** What can be read of the state that is replaced. */
interface Predecessor {
  readonly index: number;
  readonly settings: Partial<Settings>;
  /** The snapshot's live allocations that have since run to their own end. */
  readonly finished: readonly StoredAllocation[];
}

const SETTINGS_OF_HOME = ['clusterId', 'httpPort', 'consulPort'] as const;
const UUID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** Changes the snapshot's database in `file`, and only reads the home's. `origin` is the home that it was saved in. */
export async function fitToHome(file: string, home: Home, origin: string): Promise<void> {
  const database = openDatabase(file);
  try {
    const saved = new Store(database);
    const live = saved.state.allocations.distinct('key', { ended: false });
    const before = predecessorIn(home, live);
    const isMoved =
      origin !== home.folder && before.settings.clusterId !== saved.state.settings.get('clusterId')?.Value;
    // Containers, cgroups and processes are found by these ids, and the original may be running on this very machine.
    if (isMoved && !rehearsalOf(saved.state)) renewIds(database, live);
    raiseIndexes(database, Math.max(saved.index, before.index, witnessedIndex(home.databaseFile)) + 1);

    const store = new Store(database);
    const settings = { ...(isMoved && { clusterId: randomUUID() }), ...before.settings, restoredFrom: origin };
    await makeVolumeFolders(store.state, home);
    await store.write('Restored', (tables) => {
      for (const [Name, Value] of Object.entries(settings)) tables.settings.put({ ...UNSTORED, Name, Value });
      // Its node then reports the end as it would have, and does not run the tasks a second time.
      for (const { ID, TaskStates } of before.finished) {
        const allocation = tables.allocations.get(ID);
        if (allocation) tables.allocations.put({ ...allocation, TaskStates });
      }
      for (const volume of tables.hostVolumes.find().filter(({ PluginID }) => PluginID === MKDIR_PLUGIN))
        tables.hostVolumes.put({ ...volume, HostPath: join(home.volumesFolder, volume.ID) });
    });
  } finally {
    database.close();
  }
}

function predecessorIn(home: Home, allocationIds: readonly string[]): Predecessor {
  try {
    return readingOnly(home.databaseFile, (database) => {
      const { index, state } = new Store(database);
      const settings = SETTINGS_OF_HOME.flatMap((name) => state.settings.get(name) ?? []);
      const withOwnEngine = state.localNodes.find().filter(({ DockerHost }) => DockerHost);
      return {
        index,
        settings: {
          ...Object.fromEntries(settings.map(({ Name, Value }) => [Name, Value])),
          formerEngines: Object.fromEntries(withOwnEngine.map(({ ID, DockerHost }) => [ID, DockerHost])),
        },
        finished: allocationIds
          .flatMap((id) => state.allocations.get(id) ?? [])
          .filter((allocation) => hasEnded(allocation) && isWanted(allocation)),
      };
    });
  } catch {
    // There is none, or it is damaged, which may be why it is replaced.
    return { index: 0, settings: {}, finished: [] };
  }
}

/** Replaces each id by a new one, wherever it is written. */
function renewIds(database: Database.Database, ids: readonly string[]): void {
  const renewed = new Map(ids.map((id) => [id, randomUUID()]));
  database.function('renewed', (text) => String(text).replace(UUID, (id) => renewed.get(id) ?? id));
  const textColumns = database.prepare("SELECT name FROM pragma_table_info(?) WHERE type = 'TEXT'").pluck();
  database.transaction(() => {
    for (const table of recordTablesIn(database)) {
      const changes = textColumns.all(table).map((column) => `${column} = renewed(${column})`);
      database.exec(`UPDATE ${table} SET ${changes} WHERE body != renewed(body)`);
    }
  })();
}

/** A client that blocks on an index of the replaced state must see every table as changed. */
function raiseIndexes(database: Database.Database, index: number): void {
  const raise = database.prepare('REPLACE INTO table_indexes (name, value) VALUES (?, ?)');
  database.transaction(() => {
    for (const table of tablesIn(database)) raise.run(table, index);
  })();
}

/** A volume whose data is not here starts empty. */
async function makeVolumeFolders(state: State, { volumesFolder }: Home): Promise<void> {
  if (rehearsalOf(state)) return;
  for (const { ID, PluginID, Parameters } of state.hostVolumes.find()) {
    if (PluginID === MKDIR_PLUGIN && !existsSync(join(volumesFolder, ID)))
      await volumeFoldersIn(volumesFolder).make(ID, folderRightsOf(Parameters ?? {}));
  }
}
