import { expect, test } from 'vitest';
import {
  addNode,
  drain,
  elapse,
  exit,
  find,
  perform,
  reopen,
  run,
  stall,
  stop,
  tell,
  together,
  worldAfter,
} from './story.ts';

const agent = run('agent', { type: 'system', constraints: [['${node.unique.name}', '=', 'a']] });
const sum = run('sum', { type: 'batch' });

tell([
  {
    name: 'each allocation moves once the one before is healthy, and the drain ends when the last has stopped',
    given: [run('web', { count: 2 }), addNode('b')],
    steps: [
      [drain('a'), 'stop web[0] v0', 'place web[0] v0 on b'],
      [elapse(9)],
      [stall(1), 'stop web[1] v0', 'place web[1] v0 on b'],
      [elapse(0), 'drained a'],
    ],
  },
  {
    name: 'max_parallel holds across nodes that drain together',
    nodes: { a: {}, b: {} },
    given: [run('web', { count: 4, group: { Migrate: { MaxParallel: 2 } } }), addNode('c')],
    steps: [
      [
        together(drain('a'), drain('b')),
        'stop web[0] v0',
        'stop web[1] v0',
        'place web[0] v0 on c',
        'place web[1] v0 on c',
      ],
      [
        elapse(10),
        'stop web[2] v0',
        'stop web[3] v0',
        'place web[2] v0 on c',
        'place web[3] v0 on c',
        'drained a',
        'drained b',
      ],
    ],
  },
  {
    name: 'with nowhere to go, one stops at once and the rest at the deadline',
    given: [run('web', { count: 2 })],
    steps: [
      [drain('a'), 'stop web[0] v0', 'blocked 1 of web: no nodes'],
      [elapse(3599)],
      [elapse(1), 'drained a', 'stop web[1] v0', 'blocked 2 of web: no nodes'],
      [reopen('a'), 'place web[0] v0 on a', 'place web[1] v0 on a'],
    ],
  },
  {
    name: 'a replacement that never starts holds the drain only until its healthy deadline',
    given: [run('web', { count: 2 }), addNode('b')],
    steps: [
      [drain('a'), 'stop web[0] v0', 'place web[0] v0 on b'],
      [stall(299)],
      [stall(1), 'stop web[1] v0', 'place web[1] v0 on b'],
    ],
  },
  {
    name: 'system jobs stop last, and return with the node',
    given: [agent, run('web'), addNode('b')],
    steps: [
      [drain('a'), 'stop web[0] v0', 'place web[0] v0 on b'],
      [elapse(0), 'drained a', 'stop agent[0] v0'],
      [together(elapse(0), reopen('a')), 'place agent[0] v0 on a'],
    ],
  },
  {
    name: 'system jobs can be left running',
    given: [agent],
    steps: [[drain('a', { IgnoreSystemJobs: true }), 'drained a'], [elapse(7200)]],
  },
  {
    name: 'batch work may finish',
    given: [sum, addNode('b')],
    steps: [[drain('a', { deadlineSeconds: 0 })], [elapse(86_400)], [exit('sum[0] v0', 'complete'), 'drained a']],
  },
  {
    name: 'batch work is cut short at the deadline, and not started again',
    given: [sum, addNode('b')],
    steps: [[drain('a')], [elapse(3600), 'drained a', 'stop sum[0] v0'], [reopen('a')]],
  },
  {
    name: 'force moves everything at once',
    given: [run('web', { count: 2 }), addNode('b')],
    steps: [
      [
        drain('a', { deadlineSeconds: -1 }),
        'drained a',
        'stop web[0] v0',
        'stop web[1] v0',
        'place web[0] v0 on b',
        'place web[1] v0 on b',
      ],
    ],
  },
  {
    name: 'a job that is stopped meanwhile does not hold the drain',
    given: [run('web', { count: 2 }), drain('a')],
    steps: [
      [stop('web'), 'stop web[1] v0'],
      [elapse(0), 'drained a'],
    ],
  },
]);

test("a replacement's health is recorded, by the migrate block", () => {
  const world = worldAfter({ a: {} }, [run('web', { count: 2 }), addNode('b')]);
  for (const action of [drain('a'), elapse(10)]) perform(world, action);
  const replacement = find(world, 'web[0] v0');
  expect(replacement.DeploymentStatus?.Healthy).toBe(true);
  expect(world.allocations.get(replacement.PreviousAllocation ?? '')).toMatchObject({
    DesiredDescription: 'alloc is being migrated',
    DesiredTransition: { Migrate: true },
  });
});
