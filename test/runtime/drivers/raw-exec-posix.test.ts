// raw_exec as it runs on macOS: with `ps` for /proc, Perl for `setsid`, and folders that cannot be held open.

import { userInfo } from 'node:os';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { posixPlatform } from '../../../src/system/platform/posix.ts';
import { BATCH, shell } from '../support/allocations.ts';
import { driverContract } from '../support/driver-contract.ts';
import { killWrapper, processesOf } from '../support/process-contract.ts';
import { isAlive, pidOf, platform, SERVER, testNode } from '../support/test-node.ts';

const own = { ...platform };
beforeAll(() => void Object.assign(platform, posixPlatform()));
afterAll(() => void Object.assign(platform, own));

driverContract({
  openNode: testNode,
  shell,
  missingProgram: { Name: 'main', Driver: 'raw_exec', Config: { command: '/no/such/program' } },
  stopSignal: 'SIGINT',
  makeVanish: killWrapper,
  remains: processesOf,
  // Linux's `ps` has no fractions of a second, as that of macOS has.
  hasCoarseCpuTime: process.platform === 'linux',
});

test('a task that kills its own process group loses neither its output nor its exit code', async () => {
  const job = (await testNode()).assign([shell('echo last words; kill -9 0')], BATCH);
  await job.becomes('failed');
  expect(job.event('Terminated').DisplayMessage).toBe('Exit Code: 137, Signal: 9');
  expect(await job.log()).toBe('last words\n');
});

test('a child that has left its parent ends with the task', async () => {
  const job = (await testNode()).assign([shell(`(sh -c 'echo $$; exec sleep 600' &); exec sleep 600`)]);
  const [, pid] = await job.prints(/(\d+)\n/);
  job.stop();
  await job.becomes('complete');
  expect(isAlive(Number(pid))).toBe(false);
});

test('a task whose wrapper was killed while no agent ran does not run on beside its next start', async () => {
  const node = await testNode();
  const job = node.assign([shell(SERVER)]);
  const pid = await pidOf(job);
  node.close();
  await killWrapper(job);
  await node.open();
  await job.prints(/^\d+\n\d+\n$/);
  expect(isAlive(pid)).toBe(false);
});

test("a task may name the agent's own user, and no other", async () => {
  const node = await testNode();
  const as = (User: string) => node.assign([{ ...shell('true'), User }], BATCH);
  const [same, other] = [as(userInfo().username), as('daemon')];
  await Promise.all([same.becomes('complete'), other.becomes('failed')]);
  expect(JSON.stringify(other.current().TaskStates)).toContain('changing user needs Linux');
});

test('oom_score_adj is said to have no effect', async () => {
  const task = shell('true');
  const job = (await testNode()).assign([{ ...task, Config: { ...task.Config, oom_score_adj: 500 } }], BATCH);
  await job.becomes('complete');
  expect(JSON.stringify(job.current().TaskStates)).toContain('oom_score_adj has no effect');
});
