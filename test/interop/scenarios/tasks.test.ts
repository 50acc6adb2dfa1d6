import { beforeAll, beforeEach, expect, test } from 'vitest';
import { useCluster } from '../../support/cluster.ts';
import { job } from '../support/jobs.ts';

const cluster = useCluster();
const SCRIPT = `trap 'echo hangup' HUP; seq 3; echo oops >&2; echo kept > local/note; while :; do sleep 0.1; done`;
let id: string;
const logs = (...flags: string[]) => cluster.ok('alloc', 'logs', ...flags, id);

beforeAll(async () => {
  const task = 'action "greet" {\n command = "/bin/echo"\n args = ["hi"]\n}';
  const group = 'service {\n name = "talker"\n provider = "nomad"\n tags = ["loud"]\n}';
  await cluster.submit(job('talker', 'service', SCRIPT, { task, group }));
});
beforeEach(async () => {
  [{ ID: id }] = await cluster.running('talker');
});

test('each stream of a log is read, whole or from its end', async () => {
  await expect.poll(() => logs('-stderr')).toBe('oops\n');
  expect(await logs('-stdout')).toBe('1\n2\n3\n');
  expect(await logs('-stdout', '-tail', '-n', '1')).toBe('3\n');
});

test('a long log arrives whole', async () => {
  await cluster.submit(job('brief', 'batch', 'seq 20000'));
  await expect.poll(() => cluster.allocations('brief')).toMatchObject([{ ClientStatus: 'complete' }]);
  const lines = (await cluster.ok('alloc', 'logs', '-job', 'brief')).trimEnd().split('\n');
  expect([lines.length, lines.at(-1)]).toEqual([20_000, '20000']);
});

test('a command gets its input, and gives its output and its exit code', async () => {
  const command = ['/bin/sh', '-c', 'cat; echo $NOMAD_TASK_NAME >&2; exit 7'];
  const result = await cluster.cliWith({ input: 'typed' }, 'alloc', 'exec', '-t=false', id, ...command);
  expect(result).toMatchObject({ code: 7, stdout: 'typed', stderr: 'main\n' });
});

test('an action is run', async () => {
  expect(await cluster.ok('job', 'action', '-job', 'talker', '-group', 'app', '-task', 'main', 'greet')).toBe('hi\n');
});

test('files are listed and read', async () => {
  await expect.poll(() => cluster.cli('alloc', 'fs', id, 'main/local/note')).toMatchObject({ stdout: 'kept\n' });
  expect(await cluster.ok('alloc', 'fs', id, 'main/local')).toContain('note');
  expect(await cluster.ok('alloc', 'fs', '-stat', id, 'main/local/note')).toContain('5 B');
  expect((await cluster.cli('alloc', 'fs', id, 'absent')).code).toBe(1);
});

test('its service is found', async () => {
  await expect.poll(() => cluster.api.get('/v1/service/talker')).toHaveLength(1);
  expect(await cluster.ok('service', 'list')).toMatch(/talker.*loud/);
  expect(JSON.parse(await cluster.ok('service', 'info', '-json', 'talker'))).toMatchObject([{ AllocID: id }]);
});

test('a task is signalled and restarted, and its allocation replaced', async () => {
  await cluster.ok('alloc', 'signal', '-s', 'SIGHUP', id);
  await expect.poll(() => logs('-stdout')).toContain('hangup');
  await cluster.ok('alloc', 'restart', id);
  const restarted = [{ TaskStates: { main: { State: 'running', Restarts: 1 } } }];
  await expect.poll(() => cluster.allocations('talker')).toMatchObject(restarted);
  await cluster.ok('alloc', 'stop', '-detach', id);
  const [{ ID }] = await cluster.running('talker');
  expect(await cluster.api.get(`/v1/allocation/${ID}`)).toMatchObject({ PreviousAllocation: id });
});
