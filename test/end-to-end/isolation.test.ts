import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';
import { noSandbox } from '../support/sandbox.ts';
import { describeUnless } from '../support/skipping.ts';

const MOUNT = 'volume_mount {\n volume = "data"\n destination = "/srv/data"\n}';
const job = (script: string) => `job "box" {
  group "box" {
    volume "data" {
      type   = "host"
      source = "data"
    }
    ${shellTask('main', script, MOUNT).replace('raw_exec', 'exec')}
  }
}`;

describeUnless(noSandbox, 'an exec task', () => {
  test("writes to a volume that is the agent's alone, outlives the agent, and lets a command in", async () => {
    const cluster = coldCluster();
    const volume = join(cluster.folder, 'volume');
    for (const folder of [volume, cluster.home.folder]) mkdirSync(folder, { mode: 0o700 });
    writeFileSync(cluster.home.configFile, `client {\n host_volume "data" { path = "${volume}" }\n}`);
    await cluster.submit(job('id -u >>/srv/data/runs; echo up >/dev/shm/sign; exec sleep 600'));
    await cluster.running('box');
    await cluster.crash();
    const look = `until cat /dev/shm/sign; do sleep 0.05; done; ls ${cluster.home.folder} || exit 5`;
    await expect
      .poll(() => cluster.cli('alloc', 'exec', '-job', 'box', 'sh', '-c', look))
      .toMatchObject({ code: 5, stdout: 'up\n' });
    expect(readFileSync(join(volume, 'runs'), 'utf8')).toBe('65534\n');
    expect(await cluster.ok('node', 'status', '-self')).toMatch(/^raw_exec +isolation, memory limits/m);
  });
});
