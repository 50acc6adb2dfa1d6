import { expect, test } from 'vitest';
import { BATCH, restarts, shell } from '../support/allocations.ts';
import { AWAIT_TEST, testNode } from '../support/test-node.ts';

const note = (word: string) => `echo ${word} >> "$NOMAD_ALLOC_DIR/notes"`;
const task = (Name: string, script: string, more = {}) => shell(script, { Name, ...more });
const at = (Hook: string, Sidecar = false) => ({ Lifecycle: { Hook, Sidecar } });

/** It takes a moment over its stop, so that a task that does not wait for it would be noted first. */
const serve = (name: string, lingering = 0) =>
  `trap 'sleep ${lingering}; ${note(`${name}-stopped`)}; exit' INT; echo up; while :; do sleep 0.02; done`;

const notesOf = (allocation) => allocation.file('alloc/notes').trim().split('\n');
const timeOf = (allocation, type: string, name: string) => allocation.event(type, name).Time;

test('the stages follow one another, and sidecars are stopped when the work is done', async () => {
  const node = await testNode();
  const allocation = node.assign(
    [
      task('cleanup', note('cleanup'), at('poststop')),
      task('after', `${note('after')}; touch "$NOMAD_ALLOC_DIR/go"`, at('poststart')),
      task('main', `${AWAIT_TEST}; ${note('main')}`),
      task('proxy', serve('proxy'), at('prestart', true)),
      task('init', `sleep 0.1; ${note('init')}`, at('prestart')),
    ],
    BATCH,
  );
  await allocation.becomes('complete');
  expect(notesOf(allocation)).toEqual(['init', 'after', 'main', 'proxy-stopped', 'cleanup']);
  expect(timeOf(allocation, 'Started', 'main')).toBeGreaterThanOrEqual(timeOf(allocation, 'Terminated', 'init'));
  expect(allocation.eventTypes('proxy').slice(3)).toEqual(['Main Tasks Dead', 'Killing', 'Terminated', 'Killed']);
});

test('a prestart task that fails keeps the main one from starting, and the poststop task still runs', async () => {
  const node = await testNode();
  const allocation = node.assign([
    task('init', 'exit 1', at('prestart')),
    task('main', note('main')),
    task('cleanup', note('cleanup'), at('poststop')),
  ]);
  await allocation.becomes('failed');
  expect(notesOf(allocation)).toEqual(['cleanup']);
  expect(allocation.eventTypes()).toEqual(['Received', 'Sibling Task Failed']);
});

test('a sidecar that exits with 0 is restarted, even in a batch job', async () => {
  const node = await testNode();
  const allocation = node.assign([task('main', AWAIT_TEST), task('proxy', 'true', at('poststart', true))], {
    ...BATCH,
    group: { RestartPolicy: restarts(1) },
  });
  await allocation.becomes('failed');
  expect(allocation.state('proxy')).toMatchObject({ Failed: true, Restarts: 1 });
});

test('when the leader is done, the others are stopped', async () => {
  const node = await testNode();
  const allocation = node.assign([task('main', AWAIT_TEST, { Leader: true }), task('helper', serve('helper'))], BATCH);
  await allocation.prints(/up/, { task: 'helper' });
  allocation.proceed();
  await allocation.becomes('complete');
  expect(allocation.eventTypes('helper').slice(3)).toEqual(['Leader Task Dead', 'Killing', 'Terminated', 'Killed']);
});

test('a stop takes the leader first, sidecars last, and then runs the poststop task', async () => {
  const node = await testNode();
  const allocation = node.assign([
    task('cleanup', note('cleanup'), at('poststop')),
    task('proxy', serve('proxy'), at('prestart', true)),
    task('helper', serve('helper', 0.1)),
    task('main', serve('main', 0.2), { Leader: true }),
  ]);
  for (const name of ['proxy', 'helper', 'main']) await allocation.prints(/up/, { task: name });
  allocation.stop();
  await allocation.becomes('complete');
  expect(notesOf(allocation)).toEqual(['main-stopped', 'helper-stopped', 'proxy-stopped', 'cleanup']);
});

test('restarting all tasks goes through the stages again, and restarting the running ones does not', async () => {
  const node = await testNode();
  const allocation = node.assign([
    task('after', note('after'), at('poststart')),
    task('init', note('init'), at('prestart')),
    task('main', serve('main', 0.1)),
    task('cleanup', note('cleanup'), at('poststop')),
  ]);
  await allocation.prints(/up/);
  await expect.poll(() => allocation.state('after').State).toBe('dead');
  await node.runner.restartTasks(allocation.current(), { AllTasks: true });
  await allocation.prints(/up\nup/);
  await expect.poll(() => allocation.state('after')).toMatchObject({ State: 'dead', Restarts: 1 });
  await node.runner.restartTasks(allocation.current(), {});
  await allocation.prints(/up\nup\nup/);
  expect(notesOf(allocation)).toEqual(['init', 'after', 'main-stopped', 'init', 'after', 'main-stopped']);
});

test('taking the cluster down runs no poststop task, and bringing it up repeats no prestart task', async () => {
  const node = await testNode();
  const allocation = node.assign([
    task('init', note('init'), at('prestart')),
    task('main', serve('main')),
    task('cleanup', note('cleanup'), at('poststop')),
  ]);
  await allocation.prints(/up/);
  await node.runner.stopTasks();
  node.close();
  await node.open();
  await allocation.prints(/up\nup/);
  expect(notesOf(allocation)).toEqual(['init', 'main-stopped']);
});

test('a stop that came while no agent ran still ends with the poststop task, and with no service', async () => {
  const node = await testNode();
  const allocation = node.assign([task('main', serve('main')), task('cleanup', note('cleanup'), at('poststop'))], {
    group: { Services: [{ Name: 'web', Provider: 'nomad' }] },
  });
  await allocation.prints(/up/);
  node.close();
  const before = allocation.reports().length;
  allocation.stop();
  await node.open();
  await allocation.becomes('complete');
  expect(notesOf(allocation)).toEqual(['main-stopped', 'cleanup']);
  expect(
    allocation
      .reports()
      .slice(before)
      .flatMap(({ Services }) => Services),
  ).toEqual([]);
});

test('an allocation that is stopped before it began runs no poststop task', async () => {
  const node = await testNode();
  const tasks = [task('main', 'true'), task('cleanup', 'true', at('poststop'))];
  const allocation = node.assign(tasks, {}, { mayStart: false });
  allocation.stop();
  await allocation.becomes('complete');
  expect(allocation.eventTypes('cleanup')).toEqual(['Received']);
});
