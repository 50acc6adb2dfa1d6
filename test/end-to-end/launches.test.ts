import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { coldCluster, shellTask } from '../support/cluster.ts';

const batch = (id, block, script, more = '') =>
  `job "${id}" {\n type = "batch"\n ${block}\n group "g" {${shellTask('t', script, more)}}\n}`;

test('a dispatched child gets its meta and its payload, and system gc then removes it with its folder', async () => {
  const cluster = coldCluster();
  const job = batch(
    'greet',
    'parameterized { meta_required = ["who"] }',
    'echo $NOMAD_META_who; od -An -tx1 local/in/data',
    'dispatch_payload { file = "in/data" }',
  );
  expect(await cluster.ok('job', 'run', cluster.file(job))).toContain('nomadish job dispatch -meta who=VALUE greet');
  expect(await cluster.ok('job', 'explain', 'greet')).toContain('nomadish job dispatch -meta who=VALUE greet');
  expect((await cluster.cli('job', 'dispatch', '-meta', 'whom=x', 'greet')).stderr).toContain(
    'Use: nomadish job dispatch -meta who=VALUE greet',
  );
  expect(await cluster.cli('job', 'dispatch', 'greet')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('[who]'),
  });

  writeFileSync(join(cluster.folder, 'payload'), Buffer.from([0, 255, 10]));
  const [child] = (await cluster.ok('job', 'dispatch', '-meta', 'who=world', 'greet', 'payload')).match(
    /greet\/dispatch\S+/,
  );
  expect(await cluster.ok('alloc', 'logs', '-f', '-stdout', child)).toBe('world\n 00 ff 0a\n');

  await expect.poll(() => cluster.allocations(child)).toMatchObject([{ ClientStatus: 'complete' }]);
  const folder = join(cluster.home.allocationsFolder, (await cluster.allocations(child))[0].ID);
  expect(existsSync(folder)).toBe(true);
  expect(await cluster.ok('system', 'gc')).toBe('Removed 1 job, 1 allocation and 1 evaluation.\n');
  await expect.poll(() => existsSync(folder)).toBe(false);
});

test('a periodic job is launched by force and by its schedule, and its children are collected as configured', async () => {
  const cluster = coldCluster();
  mkdirSync(cluster.home.folder);
  writeFileSync(cluster.home.configFile, 'server {\n job_gc_threshold = "2s"\n job_gc_interval = "100ms"\n}');
  const tick = (cron) => cluster.file(batch('tick', `periodic { crons = ["${cron}"] }`, 'true'));
  expect(await cluster.ok('job', 'run', tick('0 0 1 1 * 2099'))).toMatch(/next launch is at 209[89]/);
  expect(await cluster.ok('job', 'status', 'tick')).toMatch(/Next Periodic Launch = 209[89]/);
  await cluster.ok('job', 'periodic', 'force', '-detach', 'tick');

  await cluster.ok('job', 'run', tick('* * * * * * *'));
  await expect.poll(async () => (await cluster.api.get('/v1/job/tick/summary')).Children.Dead).toBeGreaterThan(1);
  await cluster.ok('job', 'stop', '-detach', 'tick');
  await expect.poll(() => cluster.api.get('/v1/jobs')).toEqual([]);
});

test('a job that is both periodic and parameterized is told what it needs at each step', async () => {
  const cluster = coldCluster();
  const file = cluster.file(`job "both" {
    type = "batch"
    periodic { crons = ["@yearly"] }
    parameterized {}
    group "g" {
      ${shellTask('t', 'true')}
    }
  }`);
  await cluster.ok('job', 'run', file);
  expect((await cluster.cli('job', 'eval', 'both')).stderr).toContain('nomadish job dispatch both');
  expect((await cluster.cli('job', 'dispatch', 'both')).stderr).toContain('now: the child waits for its schedule.');
});
