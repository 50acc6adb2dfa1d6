import { expect, test } from 'vitest';
import { shellTask, useCluster } from '../support/cluster.ts';
import { recordingProxy } from '../support/recording-proxy.ts';

const cluster = useCluster();

const job = (id, { memory = 32, count = 1, script = 'exec sleep 600', more = '', update = '' } = {}) =>
  cluster.file(`job "${id}" {
    group "app" {
      count = ${count}
      update {
        min_healthy_time = "10ms"
        ${update}
      }
      migrate { min_healthy_time = "10ms" }
      ${more}
      ${shellTask('t', script).replace('memory = 32', `memory = ${memory}`)}
    }
  }`);

test('a job that waits for capacity says why in plan, run and explain, and -timeout leaves it waiting', async () => {
  const file = job('huge', { memory: 9_000_000 });
  const why =
    /exhausted on 1 nodes.*memory: wanted 9000000 MiB, found \d+ MiB free.*Ask for less in group "app"\.\n.*job explain /s;
  expect((await cluster.cli('job', 'plan', file)).stdout).toMatch(why);
  const { code, stderr } = await cluster.cli('job', 'run', '-timeout', '2s', file);
  expect([code, stderr]).toEqual([
    124,
    expect.stringMatching(/not up after 2s: it waits for capacity.*job explain huge\n$/s),
  ]);
  expect((await cluster.cli('job', 'status', 'huge')).stderr).toContain('nomadish job explain huge');
  expect((await cluster.cli('deployment', 'status', '-monitor', '-timeout', '100ms', 'huge')).code).toBe(124);
  expect(JSON.parse(await cluster.ok('job', 'explain', '-json', 'hu'))).toMatchObject({
    IsSubmitted: true,
    Groups: [{ Unplaced: 1, Nodes: [{ NodeName: 'node1', Failed: [{ Check: 'memory', Wanted: '9000000 MiB' }] }] }],
  });
  expect((await cluster.cli('job', 'explain', '-group', 'ap', file)).stderr).toContain('Its groups are: app');
  expect((await cluster.cli('job', 'run', '-timeout', 'soon', file)).stderr).toContain('positive duration');
  await cluster.ok('deployment', 'pause', 'huge');
  expect((await cluster.cli('deployment', 'status', 'huge')).stderr).toContain('nomadish deployment resume huge');
});

test('-timeout also ends the wait for an evaluation', async () => {
  await cluster.ok('operator', 'scheduler', 'set-config', '-pause-eval-broker=true');
  await cluster.ok('job', 'run', '-detach', job('idle', { count: 0 }));
  expect(await cluster.cli('job', 'eval', '-timeout', '100ms', 'idle')).toMatchObject({
    code: 124,
    stderr: expect.stringContaining('nomadish job explain idle'),
  });
  await cluster.ok('operator', 'scheduler', 'set-config', '-pause-eval-broker=false');
});

test('a dry run only reads, in a few requests, and the drain then does as it said', async () => {
  await cluster.ok('job', 'run', job('web', { count: 3 }));
  await cluster.ok('job', 'run', job('large', { memory: 500 }));
  await cluster.ok('node', 'add', '-memory', '200');
  const { address, requests } = await recordingProxy(cluster);
  const flag = `-address=${address}`;
  const { Steps } = JSON.parse(await cluster.ok('node', 'drain', flag, '-dry-run', '-json', 'node1'));
  expect(Steps.map(({ Step, Name, Fate, To }) => [Step, Name, Fate, To])).toEqual([
    [1, 'large.app[0]', 'stranded', null],
    [1, 'web.app[0]', 'moves', 'node2'],
    [2, 'web.app[1]', 'moves', 'node2'],
    [3, 'web.app[2]', 'moves', 'node2'],
  ]);
  expect(await cluster.ok('job', 'explain', flag, 'web')).toContain('Fit for one more allocation: 2 of 2 nodes');
  expect(requests.filter((call) => !call.startsWith('GET ') || call.includes('/v1/allocation/'))).toEqual([]);
  expect((await cluster.cli('node', 'drain', '-enable', 'node1', 'node2')).stderr).toContain('Drain 2 nodes');

  await cluster.ok('node', 'drain', '-enable', 'node1');
  expect((await cluster.running('web', 3)).map(({ NodeName }) => NodeName)).toEqual(['node2', 'node2', 'node2']);
  expect(await cluster.ok('job', 'explain', 'large')).toMatch(/1 cannot be placed.*found ineligible/s);
});
