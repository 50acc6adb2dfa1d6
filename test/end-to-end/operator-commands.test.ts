import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { provokeLogLine } from '../support/agent-log.ts';
import { cleanEnvironment, EXECUTABLE, runCli } from '../support/cli.ts';
import { shellTask, useCluster } from '../support/cluster.ts';
import { mockCluster } from '../support/mock-cluster.ts';

const cluster = useCluster();

const WEB = `job "web" {
  update { min_healthy_time = "10ms" }
  group "app" {
    count = 1
    scaling {
      max = 3
      policy { cooldown = "1m" }
    }
    ${shellTask('main', 'exec sleep 600')}
  }
}`;

function inBackground(...args: string[]) {
  const child = spawn(process.execPath, [EXECUTABLE, ...args], {
    env: { ...cleanEnvironment(), ...cluster.options.env },
  });
  onTestFinished(() => void child.kill());
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (printed += chunk));
  return { child, printed: () => printed, closed: once(child, 'close') };
}

test('a stopped job starts again, with its file and its scaling policy', async () => {
  await cluster.submit(WEB);
  expect(await cluster.ok('job', 'start', 'web')).toContain('is not stopped');
  await cluster.ok('job', 'stop', '-eval-priority', '70', 'web');
  expect(await cluster.api.get('/v1/job/web/evaluations')).toContainEqual(expect.objectContaining({ Priority: 70 }));
  expect(await cluster.ok('scaling', 'policy', 'list')).toMatch(
    /false +horizontal +Namespace:default,Job:web,Group:app/,
  );

  expect(await cluster.ok('start', 'web')).toContain('Started job "web"');
  await cluster.running('web');
  expect(await cluster.api.get('/v1/job/web/submission', { version: 2 })).toMatchObject({ Source: WEB });
  expect(await cluster.ok('scaling', 'policy', 'info', 'web')).toMatch(/Enabled += true.*Max += 3.*"cooldown": "1m"/s);
});

test('a version is tagged, and the tag is taken off', async () => {
  const tags = async () => (await cluster.api.get('/v1/job/web/versions')).Versions.map((job) => job.VersionTag?.Name);
  await cluster.ok('job', 'tag', 'apply', '-name', 'the first', '-version', '0', 'web');
  await cluster.ok('job', 'tag', 'apply', '-name', 'now', 'web');
  expect(await tags()).toEqual(['now', undefined, 'the first']);
  await cluster.ok('job', 'tag', 'unset', '-name', 'the first', 'web');
  expect(await tags()).toEqual(['now', undefined, undefined]);
});

test('evaluations are deleted by id, or by a filter after a yes', async () => {
  await cluster.ok('operator', 'scheduler', 'set-config', '-pause-eval-broker=true');
  const ids = [];
  while (ids.length < 3) ids.push((await cluster.api.put('/v1/job/web/evaluate', { JobID: 'web' })).EvalID);
  expect(await cluster.ok('eval', 'delete', ids[0].slice(0, 8))).toBe('Deleted 1 evaluation\n');
  const filter = ['-filter', `ID == "${ids[1]}" or ID == "${ids[2]}"`];
  expect((await cluster.cli('eval', 'delete', ...filter)).stderr).toContain('Delete 2 evaluations');
  expect(await cluster.ok('eval', 'delete', '-yes', ...filter)).toBe('Deleted 2 evaluations\n');
  await cluster.ok('operator', 'scheduler', 'set-config', '-pause-eval-broker=false');
});

test('any route can be called, with a body, a query and headers', async () => {
  const input = '{"Items": {"colour": "red"}}';
  expect((await cluster.cliWith({ input }, 'operator', 'api', '/v1/var/a')).code).toBe(0);
  const { stdout, stderr } = await cluster.cli('operator', 'api', '-verbose', '-H', 'Accept: */*', '/v1/vars?prefix=a');
  expect(JSON.parse(stdout)).toMatchObject([{ Path: 'a' }]);
  expect(stderr).toMatch(/^< x-nomad-index: \d+$/m);
  expect(await cluster.cli('operator', 'api', '/v1/var/b')).toMatchObject({ code: 1, stdout: '' });
});

test('the agent describes itself, and its log can be followed', async () => {
  expect(await cluster.ok('agent-info')).toMatch(/^nomad\n( {2}.*\n)* {2}leader = true$/m);
  expect(await cluster.ok('system', 'reconcile', 'summaries')).toContain('Reconciled');
  const monitor = inBackground('monitor', '-log-level', 'debug', '-json');
  await expect
    .poll(() => provokeLogLine(cluster).then(monitor.printed), { interval: 100 })
    .toMatch(/^{"@level":"info","@message":"Removed the folder.*}$/m);
});

test('a lock lets one command run at a time, and leaves the items as they were', async () => {
  await cluster.api.put('/v1/var/turn', { Items: { colour: 'red' } });
  const first = inBackground('var', 'lock', 'turn', 'echo first; sleep 600; echo late');
  await expect.poll(first.printed).toBe('first\n');
  expect(await cluster.cli('var', 'lock', '-early-return', 'turn', 'echo', 'never')).toMatchObject({
    code: 0,
    stdout: '',
  });
  const second = inBackground('var', 'lock', '-backoff', '20ms', '-shell=false', 'turn', 'sh', '-c', 'exit 7');
  await expect.poll(second.printed).toContain('Waiting.');

  first.child.kill('SIGTERM');
  expect([(await first.closed)[0], (await second.closed)[0]]).toEqual([143, 7]);
  const { Items, Lock } = await cluster.api.get('/v1/var/turn');
  expect([Items, Lock ?? undefined]).toEqual([{ colour: 'red' }, undefined]);
});

test.each([
  ['is refused', { status: 409, body: 'attempting to modify locked variable' }],
  ['gets no answer', undefined],
])('the command is stopped if a renewal of its lock %s', async (_, answer) => {
  const { address } = await mockCluster(({ query }) =>
    query['lock-renew'] ? answer : { body: { Lock: { ID: 'mine' } } },
  );
  const { code, stderr } = await runCli(['var', 'lock', '-address', address, '-ttl', '400ms', 'turn', 'sleep 600']);
  expect([code, stderr]).toEqual([1, 'Error: The lock was lost, so the command was stopped.\n']);
});
