import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { UNSTORED } from '../../src/model/record.ts';
import { openDatabase } from '../../src/state/database.ts';
import { tryLock } from '../../src/state/lock.ts';
import { MIGRATIONS } from '../../src/state/migrations.ts';
import { Store } from '../../src/state/store.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

const newFile = () => join(temporaryFolder(), 'state.db');

function open(file = newFile(), limits = {}) {
  const database = openDatabase(file);
  const store = new Store(database, limits);
  onTestFinished(() => store.close());
  const set = (Name, Value) => store.write('Set', ({ settings }) => settings.put({ ...UNSTORED, Name, Value }));
  return { file, database, store, set, settings: store.state.settings };
}

describe('writes', () => {
  test('are on disk, with their indexes, by the time they are acknowledged', async () => {
    const { file, database, set } = open();
    await set('a', 1);
    await set('a', 2);
    const { store, settings } = open(file);
    expect(settings.get('a')).toEqual({ Name: 'a', Value: 2, CreateIndex: 2, ModifyIndex: 3 });
    expect([store.index, settings.index, store.state.jobs.index]).toEqual([3, 3, 1]);
    expect(database.pragma('synchronous', { simple: true })).toBe(2);
    expect(statSync(file).mode & 0o077).toBe(0);
  });

  test('bring every column up to date, even one that a migration left at its default', async () => {
    const { database, store } = open();
    const put = (Path) => store.write('Set', ({ variables }) => variables.put({ ...UNSTORED, Namespace: 'a', Path }));
    await put('kept');
    database.exec("UPDATE variables SET path = 'default'");
    await put('kept');
    expect(database.prepare('SELECT namespace, path FROM variables').all()).toEqual([{ namespace: 'a', path: 'kept' }]);
  });

  test('that wait together each get an index, and one that throws fails alone', async () => {
    const { store, set, settings } = open();
    await set('b', 'kept');
    const failing = () =>
      store.write('Set', (tables) => {
        tables.settings.put({ ...UNSTORED, Name: 'b', Value: 'undone' });
        throw new Error('no');
      });
    const results = await Promise.allSettled([set('a', 1), failing(), set('c', 3)]);
    expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
    expect(settings.find().map(({ Value, ModifyIndex }) => [Value, ModifyIndex])).toEqual([
      [1, 3],
      ['kept', 2],
      [3, 4],
    ]);
  });

  test('that change nothing move no index and wake nobody', async () => {
    const { store } = open();
    const heard = [];
    store.subscribe((changes) => heard.push(changes));
    await store.write('Nothing', ({ settings }) => settings.delete({ ...UNSTORED, Name: 'absent', Value: 0 }));
    expect([store.index, heard]).toEqual([1, []]);
  });

  test('reach the feed as one change for each record', async () => {
    const { store, set, settings } = open();
    await set('a', 1);
    const heard = [];
    store.subscribe((changes) =>
      heard.push(...changes.in(settings).map(({ before, after }) => [before.Value, after.Value])),
    );
    await store.write('Set', (tables) => [2, 3].map((Value) => tables.settings.put({ ...UNSTORED, Name: 'a', Value })));
    expect(heard).toEqual([[1, 3]]);
  });

  test('fail clearly while the database is locked from outside, as reads go on, and then resume', async () => {
    const { file, set, settings } = open(newFile(), { lockedOutMs: 50 });
    await set('a', 1);
    const intruder = new Database(file).exec('BEGIN IMMEDIATE');
    await expect(set('a', 2)).rejects.toMatchObject({ code: 'unavailable', why: expect.stringContaining('locked') });
    expect(settings.find().map(({ Value }) => Value)).toEqual([1]);
    intruder.close();
    expect((await set('a', 3)).ModifyIndex).toBe(3);
  });

  test('leave no trace when the disk is full', async () => {
    const { database, store, set, settings } = open();
    database.pragma(`max_page_count = ${database.pragma('page_count', { simple: true })}`);
    await expect(set('big', 'x'.repeat(1e6))).rejects.toMatchObject({ why: 'database or disk is full' });
    expect([settings.get('big'), store.index]).toEqual([undefined, 1]);
    await set('small', 1);
  });

  test('are refused once too many wait', async () => {
    const { set } = open(newFile(), { waitingWrites: 1 });
    const [first, second] = await Promise.allSettled([set('a', 1), set('b', 2)]);
    expect([first.status, second.reason.why]).toEqual(['fulfilled', 'Too many changes are waiting.']);
  });
});

test('records are found by the start of their key', async () => {
  const { set, settings } = open();
  await Promise.all(['ab', 'a%', 'aé', 'b'].map((name) => set(name, 0)));
  const names = (startsWith) => settings.find({ key: { startsWith } }).map(({ Name }) => Name);
  expect([names('a'), names('a%')]).toEqual([['a%', 'ab', 'aé'], ['a%']]);
});

describe('opening', () => {
  test('applies the migrations that a file lacks, and keeps its records', async () => {
    const { file, store, set } = open();
    await set('a', 1);
    store.close();
    const database = openDatabase(file, [...MIGRATIONS, 'ALTER TABLE settings ADD COLUMN extra INTEGER DEFAULT 7']);
    expect(database.prepare('SELECT key, extra FROM settings').all()).toEqual([{ key: 'a', extra: 7 }]);
    database.close();
  });

  test.each([
    ['A newer nomadish', (file) => openDatabase(file, [...MIGRATIONS, 'SELECT 1']).close()],
    ['another program', (file) => new Database(file).exec('CREATE TABLE theirs (a)').close()],
    ['not a database', (file) => writeFileSync(file, 'plain text, and enough of it to fill a header '.repeat(20))],
  ])('refuses a file and leaves it untouched: %s', (cause, prepare) => {
    const file = newFile();
    prepare(file);
    const before = readFileSync(file);
    expect(() => openDatabase(file)).toThrow(expect.objectContaining({ why: expect.stringContaining(cause) }));
    expect(readFileSync(file).equals(before)).toBe(true);
  });
});

test('a lock has one holder at a time', () => {
  const file = newFile();
  const release = tryLock(file);
  expect(tryLock(file)).toBeUndefined();
  release();
  const again = tryLock(file);
  expect(again).toBeDefined();
  again();
});
