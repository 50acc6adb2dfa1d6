import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readJobLogs } from '../../src/client/logs/job-logs.ts';
import { cleanEnvironment, EXECUTABLE } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';

const cluster = useCluster();

const NO_SECOND_CHANCE = 'restart {\n attempts = 0\n}\n reschedule {\n attempts = 0\n unlimited = false\n}';
const job = (id: string, type: string, group: string, more = '') =>
  `job "${id}" {\n type = "${type}"\n ${more}\n group "app" {\n ${group}\n }\n}`;
const withoutIds = (text: string) => text.replace(/\b[\da-f]{8}\b/g, 'ID');
const scopeOf = (ID: string) => ({ job: { ID, Namespace: 'default' } });

function follow(...args: string[]) {
  const env = { ...cleanEnvironment(), ...cluster.options.env };
  const child = spawn(process.execPath, [EXECUTABLE, 'job', 'logs', '-f', ...args], { env });
  onTestFinished(() => void child.kill());
  const follower = { stdout: '', stderr: '', exited: once(child, 'close').then(([code]) => code) };
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (data) => (follower[stream] += data));
  return follower;
}

test('a batch job is followed through a later task and a restart, and can be read again in parts', async () => {
  const restartOnce = 'restart {\n attempts = 1\n delay = "300ms"\n mode = "fail"\n}';
  const tasks = [
    shellTask('init', `echo ready; ${cluster.untilFile('begin')}`, 'lifecycle {\n hook = "prestart"\n}'),
    shellTask(
      'work',
      'echo 日本; printf unended; [ -e once ] && echo oops >&2 || { touch once; exit 3; }',
      restartOnce,
    ),
  ];
  await cluster.submit(job('steps', 'batch', tasks.join('\n')));
  const follower = follow('steps');
  await expect.poll(() => follower.stdout).toContain('ready');
  cluster.file('', 'begin');
  expect(await follower.exited).toBe(0);
  expect(withoutIds(follower.stdout).trimEnd().split('\n').sort()).toEqual([
    'app[0] init ID | ready',
    'app[0] work ID ! oops',
    ...Array(2).fill('app[0] work ID | unended'),
    ...Array(2).fill('app[0] work ID | 日本'),
  ]);
  expect(follower.stderr).toMatch(/work \w+ - exited with code 3, and restarts\n.*work \w+ - exited with code 0\n$/);

  const [tails, json, misspelt] = await Promise.all([
    cluster.ok('job', 'logs', '-n', '1', '-stdout', '-no-prefix', 'steps'),
    cluster.ok('job', 'logs', '-json', '-stderr', '-task', 'work', 'steps'),
    cluster.cli('job', 'logs', '-task', 'wrok', 'steps'),
  ]);
  expect(tails).toBe('ready\nunended\n');
  expect(JSON.parse(json)).toMatchObject({ AllocName: 'steps.app[0]', Task: 'work', Stream: 'stderr', Text: 'oops' });
  expect(misspelt).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean "work"?') });

  const [{ ID }] = await cluster.allocations('steps');
  rmSync(join(cluster.home.allocationsFolder, ID), { recursive: true });
  expect(await cluster.cli('job', 'logs', 'steps')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/init \w+ - its logs cannot be read: Allocation \w+ has no folder/),
  });
});

test('no line is lost or repeated over a crash of the agent, a replacement and a stop', async () => {
  const script = `trap 'echo bye; exit' INT TERM; seq 3; ${cluster.untilFile('crashed')}; seq 4 6; while :; do sleep 0.02; done`;
  await cluster.submit(job('web', 'service', shellTask('server', script)));
  const follower = follow('-no-prefix', 'web');
  await expect.poll(() => follower.stdout).toBe('1\n2\n3\n');
  await cluster.crash();
  cluster.file('', 'crashed');
  await expect.poll(() => follower.stderr).toContain('Trying again.');
  await cluster.ok('cluster', 'up');
  const life = '1\n2\n3\n4\n5\n6\n';
  await expect.poll(() => follower.stdout).toBe(life);

  const [{ ID }] = await cluster.running('web');
  await cluster.api.put(`/v1/allocation/${ID}/stop`, {});
  await expect.poll(() => follower.stdout.replace('bye\n', '')).toBe(life + life);
  await cluster.api.delete('/v1/job/web', { purge: true });
  expect(await follower.exited).toBe(0);
  expect(follower.stdout.match(/bye/g)).toHaveLength(2);
  expect(follower.stdout).toMatch(/6\nbye\n$/);
});

test("a parameterized job shows its children's, and why one never started", async () => {
  const broken = 'task "broken" {\n driver = "raw_exec"\n config {\n command = "/no/such/program"\n}\n}';
  const tasks = `${NO_SECOND_CHANCE}\n${shellTask('say', 'echo hello', 'lifecycle {\n hook = "prestart"\n}')}\n${broken}`;
  await cluster.submit(job('parent', 'batch', tasks, 'parameterized {}'));
  const follower = follow('parent');
  await expect.poll(() => follower.stderr).toContain('No task of job "parent" has started.');
  for (const _ of [1, 2]) await cluster.api.put('/v1/job/parent/dispatch', {});
  await expect.poll(() => follower.stderr.match(/broken \w+ - never started: .*no\/such\/program/g)).toHaveLength(2);
  await cluster.api.delete('/v1/job/parent');
  expect(await follower.exited).toBe(0);
  expect(withoutIds(follower.stdout)).toMatch(/^(dispatch-\d+-ID app\[0] say {4}ID \| hello\n){2}$/);
});

test('says that rotation has deleted the start of a log, unless only its end is wanted', async () => {
  const task = shellTask('loud', 'seq 400000', 'logs {\n max_files = 1\n max_file_size = 1\n}');
  const { stdout, stderr } = await cluster.cli('job', 'run', '-wait', cluster.file(job('rotated', 'batch', task)));
  expect(stdout.length === 2_688_895 || stderr.includes('is missing here'), 'all, or a word of the rest').toBe(true);
  expect((await cluster.cli('job', 'logs', '-no-prefix', 'rotated')).stderr).toContain('part of its stdout is missing');
  expect(await cluster.cli('job', 'logs', '-no-prefix', '-n', '1', 'rotated')).toMatchObject({
    stdout: '400000\n',
    stderr: '',
  });
});

test('tasks beyond the limit on streams wait their turn, and lose nothing', async () => {
  await cluster.submit(
    job('crowd', 'batch', `count = 3\n${shellTask('work', `echo a; ${cluster.untilFile('go')}; echo b`)}`),
  );
  await cluster.running('crowd', 3);
  const heard = [];
  for await (const event of readJobLogs(cluster.api, scopeOf('crowd'), { follow: true, maxStreams: 2 })) {
    if (event.kind === 'lines') heard.push(...event.lines);
    if (event.kind !== 'crowded') continue;
    heard.push(`${event.waiting} wait`);
    cluster.file('', 'go');
  }
  expect(heard).toEqual(['2 wait', 'a', 'b', 'a', 'b', 'a', 'b']);
});
