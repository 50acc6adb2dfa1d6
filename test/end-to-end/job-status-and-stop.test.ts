import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { ourAgentTest } from '../support/pairing.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';
import { inTerminal } from '../support/terminal.ts';

const cluster = useCluster();

async function start(id, script = 'exec sleep 600', more = '') {
  await cluster.submit(`job "${id}" {\ngroup "g" {${shellTask('t', script, more)}}\n}`);
  const [allocation] = await cluster.running(id);
  return allocation;
}
const isStopped = async (id) => (await cluster.api.get(`/v1/job/${id}`)).Stop;

/** The allocation of a job that runs throughout. */
let shown;
beforeEach(async () => {
  shown ??= await start('shown');
});

test('status lists the jobs, and shows one by the start of its id', async () => {
  expect(await cluster.ok('job', 'status')).toMatch(
    /^ID +Type +Priority +Status +Submit Date\nshown +service +50 +running +\d{4}-/,
  );
  const status = await cluster.ok('job', 'status', 'sho');
  expect(status).toMatch(/^ID += shown\n/);
  expect(status).toMatch(/Task Group +Queued +Starting +Running.*\ng +0 +0 +1 /);
  expect(status).toMatch(/Latest Deployment\n.*Deployed\n/s);
  expect(status).toMatch(new RegExp(`^${shown.ID.slice(0, 8)} +\\w{8} +g +0 +run +running`, 'm'));
  expect(status).not.toContain('Evaluations');
});

test('status shows less, more, or JSON when asked', async () => {
  expect(await cluster.ok('job', 'status', '-short', 'shown')).not.toContain('Summary');
  expect(await cluster.ok('job', 'status', '-evals', 'shown')).toMatch(/Evaluations\n.*job-register +complete +false/s);
  expect(await cluster.ok('job', 'status', '-verbose', 'shown')).toContain(shown.ID);
  expect(JSON.parse(await cluster.ok('job', 'status', '-json', 'shown'))).toMatchObject([
    { Allocations: [{ ID: shown.ID }], Summary: { JobID: 'shown' }, LatestDeployment: { JobVersion: 0 } },
  ]);
});

test('inspect prints any kept version, in a form that plans as no change', async () => {
  const json = await cluster.ok('job', 'inspect', '-version', '0', 'shown');
  expect(await cluster.ok('job', 'plan', '-json', cluster.file(json, 'shown.json'))).toMatch(/^Job: "shown"/);
  expect(await cluster.cli('job', 'inspect', '-version', '9', 'shown')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no version 9'),
  });
});

test.each(['status', 'inspect', 'stop'])('%s of an unknown job suggests the likely one', async (command) => {
  const result = await cluster.cli('job', command, 'shwon');
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "shown"?') });
});

test('a job file in place of an id is called a file, if it is one', async () => {
  const file = join(temporaryFolder(), 'shown.hcl');
  const errorOf = async (command: string) => (await cluster.cli(...command.split(' '), file)).stderr;
  expect(await errorOf('job stop')).not.toContain('That is a file');
  writeFileSync(file, 'job "shown" {}');
  for (const error of await Promise.all(['job stop', 'status', 'logs', 'deployment status'].map(errorOf)))
    expect(error).toContain('That is a file. This command takes the id of the job in it');
});

test('stop changes nothing if one of its names is unknown, or a mere prefix', async () => {
  await start('spared');
  for (const other of ['unknown', 'spar']) expect((await cluster.cli('job', 'stop', 'shown', other)).code).toBe(1);
  expect([await isStopped('shown'), await isStopped('spared')]).toEqual([false, false]);
});

ourAgentTest('stop asks about a prefix on a terminal', async () => {
  await start('asked');
  for (const [answer, code] of [
    ['n', 1],
    ['y', 0],
  ]) {
    const terminal = inTerminal(['job', 'stop', 'ask'], cluster.options);
    await terminal.answer(/Stop job "asked" on the local cluster\?/, answer);
    expect(await terminal.exited).toBe(code);
    expect(await isStopped('asked')).toBe(answer === 'y');
  }
  expect(await cluster.allocations('asked')).toMatchObject([{ ClientStatus: 'complete' }]);
});

test('stop -purge returns only once the tasks of all its jobs have ended', async () => {
  const stubborn = ['trap "" INT TERM; echo $$; while :; do sleep 0.1; done', 'kill_timeout = "500ms"'];
  const pidOf = async ({ ID }) => {
    await expect.poll(() => cluster.ok('alloc', 'logs', ID)).toMatch(/\d+/);
    return Number(await cluster.ok('alloc', 'logs', ID));
  };
  const pids = await Promise.all(['one', 'two'].map(async (id) => pidOf(await start(id, ...stubborn))));
  expect(await cluster.ok('job', 'stop', '-purge', 'one', 'two', 'one')).toMatch(
    /Stopped job "one".*Stopped job "two"\n$/s,
  );
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  expect(await cluster.ok('job', 'status')).not.toMatch(/^(one|two) /m);
});

test('stop -detach prints the evaluation, and -no-shutdown-delay skips the delay', async () => {
  await start('lingering', undefined, 'shutdown_delay = "1h"');
  expect(await cluster.ok('job', 'stop', '-detach', '-no-shutdown-delay', 'lingering')).toMatch(/^[\da-f-]{36}\n$/);
  await cluster.running('lingering', 0);
});

test('stop -purge spares a job that is run again while it stops', async () => {
  const released = `${cluster.folder}/released`;
  const { ID } = await start(
    'revived',
    `trap '' INT; echo up; until [ -e ${released} ]; do sleep 0.05; done`,
    'kill_timeout = "30s"',
  );
  await expect.poll(() => cluster.ok('alloc', 'logs', ID)).toBe('up\n');
  const purging = cluster.cli('job', 'stop', '-purge', 'revived');
  await expect.poll(() => cluster.allocations('revived')).toMatchObject([{ DesiredStatus: 'stop' }]);
  await cluster.submit(`job "revived" {\ngroup "g" {${shellTask('t', 'exec sleep 600')}}\n}`);
  writeFileSync(released, '');
  expect(await purging).toMatchObject({ code: 1, stderr: expect.stringContaining('was run again') });
  await cluster.running('revived');
});
