import { afterAll, expect, test } from 'vitest';
import { shellTask, TestCluster } from '../support/cluster.ts';

const cluster = new TestCluster();
afterAll(() => cluster.destroy());

test('commands take the main task if none is named, and tell of a poststop task that goes on', async () => {
  await cluster.ok('cluster', 'up');
  await cluster.submit(`job "tidy" {
    group "g" {
      ${shellTask('init', 'echo prepared', 'lifecycle { hook = "prestart" }')}
      ${shellTask('main', 'echo served; exec sleep 600')}
      ${shellTask('clean', 'exec sleep 600', 'lifecycle { hook = "poststop" }')}
    }
  }`);
  const stateOf = async (task) => (await cluster.allocations('tidy'))[0]?.TaskStates?.[task].State;
  await expect.poll(async () => (await cluster.cli('alloc', 'logs', 'tidy')).text).toBe('served\n');

  await cluster.ok('job', 'stop', '-detach', 'tidy');
  await expect.poll(() => stateOf('clean')).toBe('running');
  expect((await cluster.cli('job', 'explain', 'tidy')).text).toContain('Waiting for the poststop task "clean"');
});
