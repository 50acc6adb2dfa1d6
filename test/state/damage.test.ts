import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { asUserError } from '../../src/http/response.ts';
import { UNSTORED } from '../../src/model/record.ts';
import { openDatabase } from '../../src/state/database.ts';
import { MIGRATIONS } from '../../src/state/migrations.ts';
import { Store } from '../../src/state/store.ts';
import { keepWitness, witnessOf } from '../../src/state/witness.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const PAGE = 4096;
const MARK = 'in the main file';

/** The files as a killed agent leaves them: the last writes are only in the log. */
async function killedState(historyMb = 0) {
  const live = join(temporaryFolder(), 'state.db');
  const database = openDatabase(live);
  const store = new Store(database);
  const stop = keepWitness(store, live);
  const set = (Name, Value) => store.write('Set', ({ settings }) => settings.put({ ...UNSTORED, Name, Value }));
  await store.write('Set', ({ namespaces }) => namespaces.put({ ...UNSTORED, Name: MARK, Meta: 'x'.repeat(3 * PAGE) }));
  database.prepare("INSERT INTO job_submissions VALUES ('old', ?)").run(`"${'h'.repeat(historyMb * 2 ** 20)}"`);
  database.pragma('wal_checkpoint(TRUNCATE)');
  for (const name of ['a', 'b', 'c']) await set(name, 1);
  const folder = temporaryFolder();
  cpSync(dirname(live), folder, { recursive: true });
  stop();
  store.close();
  return join(folder, 'state.db');
}

function overwrite(file: string, place: (bytes: Buffer) => number, length: number) {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(1, place(bytes), place(bytes) + length));
}

const pageWith = (text: string) => (bytes: Buffer) => bytes.indexOf(text) - (bytes.indexOf(text) % PAGE);

/** The shared memory holds nothing that is not in the log. */
const contents = (file: string) =>
  readdirSync(dirname(file))
    .filter((name) => !name.endsWith('-shm'))
    .map((name) => [name, readFileSync(join(dirname(file), name), 'base64')]);

test.each<[string, RegExp, (file: string) => void]>([
  ['half of it gone', /damaged/, (file) => truncateSync(file, 20 * PAGE)],
  ['its last bytes gone', /middle of a page/, (file) => truncateSync(file, statSync(file).size - 100)],
  ['a garbled header', /not a database/, (file) => overwrite(file, () => 0, 100)],
  ['a garbled page', /damaged/, (file) => overwrite(file, pageWith(MARK), PAGE)],
  ['a garbled record', /namespaces is garbled/, (file) => overwrite(file, (bytes) => bytes.indexOf('xxxx'), 4)],
  ['no log', /ends at write 2, but 5 were saved/, (file) => rmSync(`${file}-wal`)],
  ['a garbled log', /but 5 were saved/, (file) => overwrite(`${file}-wal`, ({ length }) => length >> 1, 64)],
  ['a shortened log', /but 5 were saved/, (file) => truncateSync(`${file}-wal`, 2 * PAGE)],
  ['nothing in it', /empty/, (file) => truncateSync(file)],
  ['only its side files left', /missing/, (file) => rmSync(file)],
])('a state with %s is refused, and left as it was', async (_, why, damage) => {
  const file = await killedState();
  damage(file);
  const before = contents(file);
  expect(() => openDatabase(file)).toThrow(
    expect.objectContaining({ why: expect.stringMatching(why), next: expect.stringContaining('snapshot restore') }),
  );
  expect(contents(file)).toEqual(before);
});

test("a newer version's log is not folded into its file", async () => {
  const file = await killedState();
  const before = contents(file);
  expect(() => openDatabase(file, [])).toThrow(expect.objectContaining({ why: expect.stringMatching(/newer/) }));
  expect(contents(file)).toEqual(before);
});

test('an empty file is a beginning, unless the home was used', () => {
  const file = join(temporaryFolder(), 'state.db');
  writeFileSync(file, '');
  expect(() => openDatabase(file, MIGRATIONS, { wasUsed: true })).toThrow('Cannot open the state');
  openDatabase(file).close();
});

test('lost writes can be given up, as the message says', async () => {
  const file = await killedState();
  for (const each of [`${file}-wal`, witnessOf(file)]) rmSync(each);
  const store = new Store(openDatabase(file));
  expect(store.index).toBe(2);
  store.close();
});

test('a large file that has lost its end is refused', async () => {
  const file = await killedState(12);
  truncateSync(file, 9 * 2 ** 20);
  expect(() => openDatabase(file)).toThrow(expect.objectContaining({ why: expect.stringMatching(/damaged/) }));
});

test('of a large file, a start reads what is in use and not the history', async () => {
  const file = await killedState(9);
  overwrite(file, ({ length }) => (length >> 13) * PAGE, PAGE);
  const database = openDatabase(file);
  const readHistory = async () => database.prepare('SELECT body FROM job_submissions').get();
  expect(await readHistory().catch(asUserError)).toMatchObject({ next: expect.stringContaining('snapshot restore') });
  database.close();
  overwrite(file, pageWith(MARK), PAGE);
  expect(() => openDatabase(file)).toThrow(expect.objectContaining({ why: expect.stringMatching(/damaged/) }));
});
