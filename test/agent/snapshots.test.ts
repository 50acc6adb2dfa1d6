import { createReadStream, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import Database from 'better-sqlite3';
import { pack } from 'tar-stream';
import { expect, onTestFinished, test } from 'vitest';
import { restoreUnattended } from '../../src/agent/snapshots/accept.ts';
import { unpackSnapshot } from '../../src/agent/snapshots/archive.ts';
import { inspectSnapshot } from '../../src/agent/snapshots/inspect.ts';
import { saveSnapshot } from '../../src/agent/snapshots/save.ts';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint } from '../../src/client/api/endpoint.ts';
import { rehearsalIn } from '../../src/client/contexts/rehearsal.ts';
import { currentHome, prepareHome } from '../../src/client/local/home.ts';
import { downloadSnapshot } from '../../src/client/snapshots.ts';
import { UNSTORED } from '../../src/model/record.ts';
import { openDatabase } from '../../src/state/database.ts';
import { keyringIn } from '../../src/state/keyring.ts';
import { Store } from '../../src/state/store.ts';
import { mockCluster } from '../support/mock-cluster.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const REHEARSAL = { Source: 'https://nomad.example.com', Region: 'global', ImportedAt: '2026-01-01T00:00:00Z' };

function newHome() {
  const home = currentHome(temporaryFolder());
  prepareHome(home);
  return home;
}

function cluster() {
  const home = newHome();
  const database = openDatabase(home.databaseFile);
  const store = new Store(database);
  onTestFinished(() => store.close());
  keyringIn(home.keysFolder).add('variables', Buffer.alloc(32, 7));
  const set = (Name, Value) => store.write('Set', ({ settings }) => settings.put({ ...UNSTORED, Name, Value }));
  const save = async () => buffer((await saveSnapshot(home, database, new AbortController().signal)).bytes);
  return { home, database, store, set, save };
}

const restore = (home, bytes: Buffer) =>
  restoreUnattended(
    home,
    () => Readable.from([bytes]),
    () => {},
  );

function archiveOf(name: string) {
  const tar = pack();
  tar.entry({ name }, '{}');
  tar.finalize();
  return buffer(tar).then(gzipSync);
}

const edited = (from: string, to: string) => (bytes: Buffer) =>
  gzipSync(Buffer.from(gunzipSync(bytes).toString('latin1').replace(from, to), 'latin1'));

test('a snapshot holds every write up to one moment, while writes go on', async () => {
  const { set, save, home } = cluster();
  await set('ballast', 'x'.repeat(6 * 2 ** 20));
  let isSaved = false;
  const saving = save().finally(() => (isSaved = true));
  let writes = 0;
  while (!isSaved) await set(`write ${++writes}`, writes);

  const folder = temporaryFolder();
  await unpackSnapshot(Readable.from([await saving]), folder);
  const copy = new Store(openDatabase(join(folder, 'state.db')));
  onTestFinished(() => copy.close());
  const held = copy.state.settings.find({ key: { startsWith: 'write' } }).map(({ Value }) => Value as number);
  expect(held.length).toBeGreaterThan(0);
  expect(held.length).toBeLessThan(writes);
  expect([Math.max(...held), copy.index]).toEqual([held.length, held.length + 2]);
  expect(readdirSync(home.privateFolder).filter((name) => name.includes('scratch'))).toEqual([]);
});

test.each<[string, string, (bytes: Buffer) => Buffer | Promise<Buffer>]>([
  ['cut in half', 'is truncated', (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ['short of its last byte', 'is truncated', (bytes) => bytes.subarray(0, -1)],
  ['empty', 'is truncated', () => Buffer.alloc(0)],
  ['changed in the middle', 'is damaged', (bytes) => bytes.fill(1, 2000, 2010)],
  ['changed, and packed again', 'is damaged', edited('CREATE TABLE jobs', 'CREATE TABLE jibs')],
  ['without a file that it names', 'is damaged', edited('keys/variables.key"', 'keys/elsewhere.key"')],
  ['of a later layout', 'newer nomadish', edited('"Layout":1', '"Layout":2')],
  ["Nomad's", "is Nomad's", () => archiveOf('meta.json')],
  ['another archive', 'not a snapshot', () => archiveOf('notes.txt')],
  ['a job file', 'not a snapshot', () => Buffer.from('job "web" {}\n')],
  ['a packed job file', 'not a snapshot', () => gzipSync('job "web" {}\n'.repeat(100))],
])('a file that is %s is refused, and changes nothing', async (_, message, spoil) => {
  const { home, set, save, store } = cluster();
  await set('a', 1);
  const bytes = await spoil(await save());
  store.close();
  const before = readFileSync(home.databaseFile, 'base64');
  await expect(restore(home, bytes)).rejects.toThrow(message);
  expect(readdirSync(home.privateFolder)).toEqual(['agent.lock', 'keys', 'state.db']);
  expect(readFileSync(home.databaseFile, 'base64')).toBe(before);
});

test('five replaced states are kept, the latest among them even if the clock was set back', async () => {
  const { home, save, store } = cluster();
  const bytes = await save();
  store.close();
  const earlier = [1, 2, 3, 4, 5, 6].map((day) => `replaced-2999010${day}`);
  for (const name of earlier) mkdirSync(join(home.privateFolder, name, 'keys'), { recursive: true });
  const { KeptIn } = await restore(home, bytes);
  const kept = readdirSync(home.privateFolder).filter((name) => name.startsWith('replaced'));
  expect(kept).toEqual([basename(KeptIn), ...earlier.slice(2)]);
});

test('a database in a newer format is refused as that', async () => {
  const { database, save } = cluster();
  database.pragma('user_version = 1000');
  await expect(inspectSnapshot(Readable.from([await save()]))).rejects.toThrow('from a newer nomadish');
});

test('a rehearsal stays one, and never trades places with a cluster that runs tasks', async () => {
  const [copy, real, fresh] = [cluster(), cluster(), newHome()];
  await copy.set('rehearsal', REHEARSAL);
  await expect(restore(real.home, await copy.save())).rejects.toThrow(/of a rehearsal.*runs real tasks/);
  expect(await restore(fresh, await copy.save())).toEqual({});
  expect(rehearsalIn(fresh)).toEqual(REHEARSAL);
  await expect(restore(fresh, await real.save())).rejects.toThrow('is a rehearsal');
});

test('in another home, nothing that names a process or a container is shared with the original', async () => {
  const stored = new URL('../fixtures/stored-state/0.1.0.snap', import.meta.url);
  const [original, home] = [temporaryFolder(), newHome()];
  await unpackSnapshot(createReadStream(stored), original);
  await restore(home, readFileSync(stored));
  const [before, after] = [join(original, 'state.db'), home.databaseFile].map((file) => {
    const store = new Store(new Database(file));
    onTestFinished(() => store.close());
    return store.state;
  });
  const liveId = ({ allocations }) => allocations.find({ ended: false })[0].ID;
  expect(liveId(after)).not.toBe(liveId(before));
  expect(after.settings.get('clusterId').Value).not.toBe(before.settings.get('clusterId').Value);
  for (const table of [after.services, after.csiClaims]) expect(table.has({ allocation: liveId(after) })).toBe(true);
  expect(after.allocations.find({ ended: true })).toEqual(before.allocations.find({ ended: true }));
  const [{ ID, HostPath }] = after.hostVolumes.find();
  expect([HostPath, statSync(HostPath).isDirectory()]).toEqual([join(home.volumesFolder, ID), true]);
});

test('a download that does not match its digest leaves the earlier file as it was', async () => {
  const { address } = await mockCluster(() => ({ body: 'bytes', headers: { Digest: 'sha-256=b3RoZXI=' } }));
  const folder = temporaryFolder();
  const file = join(folder, 'backup.snap');
  writeFileSync(file, 'earlier');
  await expect(downloadSnapshot(new Api(remoteEndpoint(address, undefined)), file)).rejects.toThrow('checksum');
  expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['backup.snap'], 'earlier']);
});
