import { chmodSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { FolderCollector } from '../../src/agent/folder-collector.ts';
import { NO_RETENTION } from '../../src/model/cluster/collection.ts';
import { recordsFolder } from '../../src/runtime/folders.ts';
import { collectGarbage } from '../../src/server/collection.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { keyOf, serverRig } from '../support/server-rig.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { withoutRoot } from '../support/without-root.ts';

const NO_LIMITS = { maxFolders: 100, diskPercent: 100, inodePercent: 100 };

/** A job, `web`, whose allocations have folders. They are told apart by their version. */
async function web(options = {}) {
  const [rig, root] = [await serverRig(), temporaryFolder()];
  const collector = new FolderCollector(rig.server, root);
  const ids: string[] = [];
  const release = async () => {
    await rig.run('web', { ...options, update: { MaxParallel: 0 }, release: String(ids.length) });
    const { ID } = rig.allocations('web').find(({ Job }) => Job.Version === ids.length);
    mkdirSync(join(root, ID, 'alloc'), { recursive: true });
    ids.push(ID);
  };
  const kept = () => ids.flatMap((id, version) => (existsSync(join(root, id)) ? version : []));
  const report = (version, status, more?) =>
    rig.settled(
      rig.nodes.get('a').report(
        rig.allocations('web').find(({ ID }) => ID === ids[version]),
        status,
        more,
      ),
    );
  return { rig, root, collector, ids, release, kept, report };
}

test('by count, the oldest go first, no more than need to, and never one that runs', async () => {
  const { collector, release, kept } = await web();
  for (let count = 0; count < 5; count++) await release();
  await collector.trim(NO_LIMITS);
  expect(kept()).toEqual([0, 1, 2, 3, 4]);
  await collector.trim({ ...NO_LIMITS, maxFolders: 3 });
  expect(kept()).toEqual([2, 3, 4]);
  await collector.trim({ ...NO_LIMITS, maxFolders: 0 });
  expect(kept()).toEqual([4]);
});

// Some file systems count no inodes, so only a threshold below zero is sure to be passed.
test.each(['diskPercent', 'inodePercent'])('a disk that is over its %s costs what has ended', async (threshold) => {
  const { collector, release, kept } = await web();
  for (let count = 0; count < 3; count++) await release();
  await collector.trim({ ...NO_LIMITS, [threshold]: -1 });
  expect(kept()).toEqual([2]);
});

test('a folder that cannot be removed is told of once, and costs no newer one its place', async () => {
  const { rig, root, collector, ids, release, kept } = await web();
  for (let count = 0; count < 3; count++) await release();
  const warn = vi.spyOn(rig.server.options.log, 'warn').mockImplementation(() => {});
  const trim = () => collector.trim({ ...NO_LIMITS, maxFolders: 2 });
  chmodSync(root, 0o500);
  await withoutRoot(root, () => trim().then(trim));
  chmodSync(root, 0o700);
  expect(warn.mock.calls).toEqual([[expect.stringContaining(ids[0])]]);
  expect(existsSync(join(root, ids[1], 'alloc'))).toBe(true);
  expect(kept()).toEqual([0, 1, 2]);
});

test('a folder stays while its node may have tasks in it, and one with no record goes', async () => {
  const { root, collector, ids, release, kept } = await web();
  await release();
  await release();
  const records = join(recordsFolder(root, 'a'), ids[0]);
  const [forgotten, foreign] = [join(root, '0a1b2c3d-0000-4000-8000-000000000000'), join(root, 'notes')];
  for (const folder of [records, forgotten, foreign]) mkdirSync(folder, { recursive: true });
  await collector.collectAll(undefined);
  expect([kept(), existsSync(forgotten), existsSync(foreign)]).toEqual([[0, 1], false, true]);
  rmSync(records, { recursive: true });
  await collector.collectAll('another node');
  expect(kept()).toEqual([0, 1]);
  await collector.collectAll('a');
  expect(kept()).toEqual([1]);
});

describe.each(['Sticky', 'Migrate'])('with %s set on its disk', (flag) => {
  const group = { EphemeralDisk: { [flag]: true } };

  test('a folder and its record stay until a replacement has begun, however many fail to', async () => {
    const { rig, collector, ids, release, kept, report } = await web({ group });
    await release();
    rig.behaviour.hangs = rig.behaviour.lingers = ({ Job }) => Job.Version > 0;
    await release();
    await expect(collector.collectOne(ids[0])).rejects.toHaveProperty('why', expect.stringContaining('take over'));
    await release();
    await report(1, 'complete', { TaskStates: {} });
    await collectGarbage(rig.server, NO_RETENTION);
    await collector.collectAll(undefined);
    expect([kept(), rig.allocations('web').length]).toEqual([[0, 1, 2], 3]);
    await report(2, 'running');
    await collector.collectAll(undefined);
    expect(kept()).toEqual([2]);
  });

  test('the folder of a failure stays while it waits to be rescheduled, unless its job is stopped', async () => {
    const { rig, collector, release, kept, report } = await web({ group });
    await release();
    await report(0, 'failed');
    await collector.collectAll(undefined);
    expect([kept(), rig.allocations('web').length]).toEqual([[0], 1]);
    await rig.settled(stopJob(rig.server, keyOf('web')));
    await collector.collectAll(undefined);
    expect(kept()).toEqual([]);
  });
});
