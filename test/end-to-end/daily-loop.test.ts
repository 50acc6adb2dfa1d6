import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { inTerminal } from '../support/terminal.ts';

const cluster = useCluster();

const NO_RETRY = 'restart { attempts = 0 }\nreschedule {\n attempts = 0\n unlimited = false\n}';
const batch = (id: string, group: string, more = '') =>
  cluster.file(`job "${id}" {\n type = "batch"\n ${more}\n group "g" {\n${group}}\n}`);
const service = (id: string, more = '') =>
  `job "${id}" {\n update { min_healthy_time = "10ms" }\n group "g" {${shellTask('t', 'exec sleep 600', more)}}\n}`;
const read = (id: string) => cluster.api.get(`/v1/job/${id}`);

function watching(...args: string[]) {
  const terminal = inTerminal(args, { ...cluster.options, columns: 200 });
  let seen = 0;
  /** Waits for text that comes after what was last waited for. */
  const says = async (text: string) => {
    await expect.poll(() => terminal.raw.slice(seen)).toContain(text);
    seen = terminal.raw.indexOf(text, seen) + text.length;
  };
  return { terminal, says };
}

test('each job starts when the one before is healthy or complete, and a failure stops the rest', async () => {
  const files = [
    cluster.file(service('db')),
    batch('migrate', shellTask('t', 'true')),
    batch('seed', NO_RETRY + shellTask('t', 'echo no such table >&2; exit 3')),
    cluster.file(service('web'), 'web.hcl'),
  ];
  const { code, stderr } = await cluster.cli('job', 'run', ...files);
  expect(code).toBe(1);
  expect(stderr).toMatch(/exited with code 3\.\n\| no such table\n[\s\S]*Not started: "web" \(web\.hcl\)/);

  const [deployment] = await cluster.api.get('/v1/job/db/deployments');
  const [migration] = await cluster.allocations('migrate');
  expect(deployment.ModifyIndex).toBeLessThan((await read('migrate')).CreateIndex);
  expect(migration.ModifyIndex).toBeLessThan((await read('seed')).CreateIndex);
  await expect(read('web')).rejects.toMatchObject({ code: 'not-found' });
});

test("-wait gives a lone task's bytes and code, and the same again for a job that has run", async () => {
  const file = batch('report', NO_RETRY + shellTask('t', String.raw`printf 'a\r\nb'; echo oops >&2; exit 7`));
  const result = { code: 7, stdout: 'a\r\nb', stderr: expect.stringMatching(/^oops\nError: .* exited with code 7/) };
  expect(await cluster.cli('job', 'run', '-wait', file)).toMatchObject(result);
  const again = await cluster.cli('job', 'run', '-wait', file);
  expect(again).toMatchObject(result);
  expect(again.stderr).toContain('has already run as it stands');
});

test('-wait refuses a job that never ends, and gives 125 for a task that never starts', async () => {
  expect(await cluster.cli('job', 'run', '-wait', cluster.file(service('endless')))).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"endless" is a service job'),
  });
  await expect(read('endless')).rejects.toMatchObject({ code: 'not-found' });
  const file = batch('absent', shellTask('t', '').replace('/bin/sh', '/no/such/program'));
  expect(await cluster.cli('job', 'run', '-wait', file)).toMatchObject({ code: 125, stdout: '' });
});

test('children are waited for, with a prefix for several tasks, and list with their outcomes', async () => {
  const tasks =
    shellTask('first', 'echo one', 'lifecycle { hook = "prestart" }') +
    shellTask('main', 'echo two; exit $NOMAD_META_code');
  await cluster.ok('job', 'run', batch('task', NO_RETRY + tasks, 'parameterized { meta_required = ["code"] }'));
  expect(await cluster.ok('job', 'dispatch', '-wait', '-meta', 'code=0', 'task')).toMatch(/first \w+ \| one\n/);
  expect(await cluster.cli('job', 'dispatch', '-wait', '-meta', 'code=9', 'task')).toMatchObject({ code: 9 });
  const status = await cluster.ok('job', 'status', 'task');
  expect(status).toMatch(/dead +succeeded/);
  expect(status).toMatch(/dead +failed \(exit code 9\)/);

  await cluster.ok('job', 'run', batch('yearly', shellTask('t', 'echo tick'), 'periodic { crons = ["@yearly"] }'));
  expect(await cluster.ok('job', 'periodic', 'force', '-wait', 'yearly')).toBe('tick\n');
});

test('-watch redeploys on a save, and outlasts a broken one, a failed rollout and a new id', async () => {
  const live = service('live', 'env { GREETING = file("greeting") }');
  const save = (text: string, name = 'live.hcl') =>
    renameSync(join(cluster.folder, cluster.file(text)), join(cluster.folder, name));
  save('hello', 'greeting');
  save(live);
  const { terminal, says } = watching('job', 'run', '-watch', 'live.hcl');
  await says('Watching live.hcl, greeting.');

  save('bonjour', 'greeting');
  await says('"hello" => "bonjour"');
  await says('Watching');
  const { JobModifyIndex } = await read('live');
  save(`${live} }`);
  await says('Whatever runs is left as it is.');
  save(`# Only a comment.\n${live}`);
  await says('No change to job "live".');
  expect(await read('live')).toMatchObject({ JobModifyIndex, Version: 1 });

  save(live.replace('10ms', '4m').replace('600', '601'));
  await says('version 2');
  save('job {');
  await says('Whatever runs is left as it is.');
  await says('version 2');
  save(live.replace('/bin/sh', '/no/such/program'));
  await says('takes the place of version 2');
  await says('could not start');
  save(service('renamed'));
  await says('The earlier job "live" is left running.');
  await says('Watching live.hcl.');

  terminal.type('\x03');
  expect(await terminal.exited).toBe(130);
  await says('The jobs are left running.');
  await cluster.running('renamed');
});

test('a rollout, a wait and a stop all outlast an agent that is killed', async () => {
  const prestart = shellTask('before', cluster.untilFile('go'), 'lifecycle { hook = "prestart" }');
  const rollout = watching('job', 'run', cluster.file(service('patient').replace('group "g" {', `$&${prestart}`)));
  const file = batch(
    'counting',
    NO_RETRY + shellTask('t', `echo first-line; ${cluster.untilFile('go')}; echo last-line; exit 5`),
  );
  const wait = watching('job', 'run', '-wait', file);
  await rollout.says('waiting for task "before"');
  await wait.says('first-line');
  const slow = shellTask(
    't',
    `trap '' INT TERM; touch ${cluster.folder}/deaf; ${cluster.untilFile('go')}`,
    'kill_timeout = "30s"',
  );
  await cluster.ok('job', 'run', batch('slow', slow));
  await expect.poll(() => existsSync(join(cluster.folder, 'deaf'))).toBe(true);
  const stop = watching('job', 'stop', 'slow');
  await stop.says('slow.g[0]');

  await cluster.crash();
  await rollout.says('Lost the connection to the local cluster.');
  cluster.file('', 'go');
  expect([await rollout.terminal.exited, await wait.terminal.exited, await stop.terminal.exited]).toEqual([0, 5, 0]);
  expect(wait.terminal.raw.match(/\w+-line/g)).toEqual(['first-line', 'last-line']);
});
