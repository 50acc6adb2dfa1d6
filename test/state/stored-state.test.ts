import { createHash } from 'node:crypto';
import { createReadStream, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { unpackSnapshot } from '../../src/agent/snapshots/archive.ts';
import { inspectSnapshot } from '../../src/agent/snapshots/inspect.ts';
import { naturalOrder } from '../../src/base/words.ts';
import { prepareHome } from '../../src/client/local/home.ts';
import { MIGRATIONS } from '../../src/state/migrations.ts';
import { ROUTES } from '../fixtures/stored-state/site.ts';
import { coldCluster } from '../support/cluster.ts';

const FOLDER = new URL('../fixtures/stored-state/', import.meta.url);
const versions = readdirSync(FOLDER)
  .flatMap((name) => /^(.+)\.snap$/.exec(name)?.[1] ?? [])
  .sort(naturalOrder);
const snapshotOf = (version: string) => createReadStream(new URL(`${version}.snap`, FOLDER));

describe.each(versions)('the state that version %s stored', (version) => {
  const { migrations, records, answers, files } = JSON.parse(readFileSync(new URL(`${version}.json`, FOLDER), 'utf8'));

  test('was made by migration steps that have not been edited since', () => {
    const digests = MIGRATIONS.map((step) => createHash('sha256').update(step).digest('hex'));
    expect(digests.slice(0, migrations.length)).toEqual(migrations);
  });

  test('loses no record on its way to this format', async () => {
    expect((await inspectSnapshot(snapshotOf(version))).Records).toMatchObject(records);
  });

  test('opens in an agent, which runs its job and answers as that version did', async () => {
    const cluster = coldCluster();
    prepareHome(cluster.home);
    await unpackSnapshot(snapshotOf(version), cluster.home.privateFolder);
    for (const [name, text] of Object.entries<string>(files)) {
      mkdirSync(dirname(join(cluster.home.folder, name)), { recursive: true });
      cluster.file(text, join('home', name));
    }
    cluster.file('name = "test-only"', 'home/agent.hcl');
    await cluster.up(1);
    for (const [route, answer] of Object.entries<object>(answers)) {
      const [path, rawQuery] = route.split('?');
      const read = async () => (await cluster.api.call(`/v1/${path}`, { rawQuery })).value;
      await expect.poll(read, { message: route }).toMatchObject(answer);
    }
    const story = async () =>
      (await cluster.allocations('web'))[0].TaskStates.main.Events.map(({ Type }) => Type).join();
    await expect.poll(story).toMatch(/Started,Signaling,.*Started$/);
  });
});

test('the latest stored state has the keys, a record in every table, and a route that shows each', async () => {
  const { Keys, Records } = await inspectSnapshot(snapshotOf(versions.at(-1)));
  expect(Object.keys(Records).filter((table) => Records[table] === 0)).toEqual([]);
  expect(Keys).toEqual(['identities', 'variables']);
  expect(Object.keys(ROUTES)).toEqual(Object.keys(Records));
});
