import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { RESERVE_BYTES } from '../../src/state/reserve.ts';
import { sizeOf } from '../../src/state/soundness.ts';
import { shellTask, TestCluster } from '../support/cluster.ts';
import { describeUnless } from '../support/skipping.ts';
import { removeFolder } from '../support/temporary-folder.ts';

const cannotMount = spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'tmpfs', '/mnt']).status !== 0;

const SMALL_LOGS = 'logs {\nmax_files = 1\nmax_file_size = 1\n}';
const JOB = `job "hog" {
  group "g" {
    ephemeral_disk { size = 10 }
    ${shellTask('t', 'while :; do cat /dev/zero >> local/data; sleep 0.2; done', SMALL_LOGS)}
  }
}`;

/** Its home is on a small file system that only its own processes see. `outside` is the way to a path in there. */
async function clusterOnSmallDisk() {
  const cluster = new TestCluster({ homeName: 'disk/home' });
  const disk = join(cluster.folder, 'disk');
  mkdirSync(disk);
  const mount = 'mount -t tmpfs -o size=48m tmpfs "$0" && echo && exec cat';
  const holder = spawn('unshare', ['--mount', 'sh', '-c', mount, disk]);
  await once(holder.stdout, 'data');
  cluster.options.under = ['nsenter', `--mount=/proc/${holder.pid}/ns/mnt`, `--wd=${cluster.folder}`];
  onTestFinished(async () => {
    await cluster.cli('cluster', 'down');
    holder.kill();
    removeFolder(cluster.folder);
  });
  return { cluster, disk, outside: (path: string) => `/proc/${holder.pid}/root${path}` };
}

describeUnless(cannotMount && 'it needs root, to mount a small file system', 'a disk that a task keeps full', () => {
  test('refuses snapshots, but lets an agent start, stop the job and free the room', async () => {
    const { cluster, disk, outside } = await clusterOnSmallDisk();
    const freeBlocks = () => statfsSync(outside(disk)).bavail;
    await cluster.ok('operator', 'snapshot', 'save', 'backup.snap');
    await expect.poll(() => sizeOf(outside(cluster.home.reserveFile))).toBe(RESERVE_BYTES);
    await cluster.submit(JOB);
    await expect.poll(freeBlocks).toBe(0);

    const files = readdirSync(outside(cluster.home.privateFolder));
    for (const words of ['save other.snap', 'restore -yes backup.snap']) {
      const refused = await cluster.cli('operator', 'snapshot', ...words.split(' '));
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk is full.*Nothing was changed/s) });
    }
    expect(readdirSync(outside(cluster.home.privateFolder))).toEqual(files);

    process.kill(JSON.parse(await cluster.ok('cluster', 'status', '-json')).Pid, 'SIGTERM');
    await expect.poll(async () => (await cluster.cli('cluster', 'status')).text).toMatch(/no agent/i);
    expect(() => appendFileSync(outside(join(disk, 'ballast')), Buffer.alloc(RESERVE_BYTES))).toThrow('ENOSPC');
    await cluster.ok('job', 'stop', 'hog');
    await cluster.ok('system', 'gc');
    await expect.poll(freeBlocks).toBeGreaterThan(0);
    await cluster.ok('operator', 'snapshot', 'restore', '-yes', 'backup.snap');
  });
});
