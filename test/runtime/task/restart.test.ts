import { expect, test } from 'vitest';
import { HOUR } from '../../../src/base/time.ts';
import { BATCH, shell } from '../support/allocations.ts';
import { AWAIT_TEST, testNode } from '../support/test-node.ts';

const SERVER = 'echo up; exec sleep 600';
const RESTART = ['Restart Signaled', 'Terminated', 'Restarting', 'Started'];

test('a task restarts with the events of Nomad, though it has no attempts, and its sibling runs on', async () => {
  const node = await testNode();
  const job = node.assign([shell(SERVER, { Services: [{ Name: 'web' }] }), shell(SERVER, { Name: 'other' })]);
  await job.prints(/up/);
  await node.runner.restartTasks(job.current(), { TaskName: 'main' });
  await job.prints(/^up\nup\n$/);
  await expect.poll(() => job.eventTypes().slice(3)).toEqual(RESTART);
  expect(job.event('Restart Signaled').DisplayMessage).toBe('User requested task to restart');
  expect([job.state().Restarts, job.state('other').Restarts]).toEqual([1, 0]);
  const withdrawal = job.reports().find(({ TaskStates }) => TaskStates.main.Events.at(-1).Type === 'Restart Signaled');
  expect(withdrawal.Services).toEqual([]);
  await expect.poll(job.services).toHaveLength(1);
});

test('a restart that the agent did not live to see through is completed by the next', async () => {
  const node = await testNode();
  const slow = `trap 'echo told; ${AWAIT_TEST}; exit 1' INT; echo up; while :; do sleep 0.02; done`;
  const job = node.assign([shell(slow, { KillTimeout: HOUR })]);
  await job.prints(/up/);
  void node.runner.restartTasks(job.current(), {}).catch(() => {});
  await job.prints(/told/);
  node.close();
  job.proceed();
  await node.open();
  await expect.poll(() => job.eventTypes().slice(3)).toEqual(RESTART);
  expect(job.state()).toMatchObject({ State: 'running', Failed: false, Restarts: 1 });
});

test('a task that has finished runs again only when all are asked for', async () => {
  const node = await testNode();
  const job = node.assign([shell('echo done'), shell(AWAIT_TEST, { Name: 'other' })], BATCH);
  await expect.poll(() => [job.state()?.State, job.state('other')?.State]).toEqual(['dead', 'running']);
  const restart = (request) => node.runner.restartTasks(job.current(), request);
  await expect(restart({ TaskName: 'main' })).rejects.toThrow('Task not running');
  await restart({ AllTasks: true });
  job.proceed();
  await job.becomes('complete');
  expect(await job.log()).toBe('done\ndone\n');
  await expect(restart({ AllTasks: true })).rejects.toThrow('cannot be restarted');
});
