import { expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../src/base/time.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import type { JobOptions } from '../support/jobs.ts';
import { type Action, elapse, exit, perform, run, tell, together, worldAfter } from './story.ts';

const web = (options?: JobOptions) => run('web', { update: { MaxParallel: 0 }, ...options });
const policy = (fields: object) => ({ ReschedulePolicy: { Delay: 5 * SECOND, ...fields } });
const once = policy({ Unlimited: false, Attempts: 1, Interval: HOUR, DelayFunction: 'constant' });
const crash = exit('web[0] v0', 'failed');

const force: Action = (world) => {
  const failed = [...world.allocations.values()].at(-1);
  if (failed) world.changeAllocation({ ...failed, DesiredTransition: { ForceReschedule: true } });
};

tell([
  {
    name: 'a failed allocation is replaced after the delay, on another node',
    nodes: { a: {}, b: {} },
    given: [web()],
    steps: [[crash, 'retry web in 30s'], [elapse(29)], [elapse(1), 'place web[0] v0 on b']],
  },
  {
    name: 'allocations that fail together share a follow-up',
    given: [web({ count: 2 })],
    steps: [
      [together(crash, exit('web[1] v0', 'failed')), 'retry web in 30s'],
      [elapse(30), 'place web[0] v0 on a', 'place web[1] v0 on a'],
    ],
  },
  {
    name: 'once the attempts are used up, only force brings it back',
    given: [web({ group: once }), crash],
    steps: [[crash], [elapse(7200)], [web({ group: once })], [force, 'place web[0] v0 on a']],
  },
  {
    name: 'an attempt is forgotten after the interval',
    given: [web({ group: once }), crash, elapse(3600)],
    steps: [[crash, 'retry web in 5s']],
  },
  {
    name: 'a new version does not wait for the delay',
    given: [web()],
    steps: [[crash, 'retry web in 30s'], [web({ release: '2' }), 'place web[0] v1 on a'], [elapse(60)]],
  },
  {
    name: 'a batch job gets one more attempt by default',
    steps: [
      [run('sum', { type: 'batch', release: 'broken' }), 'place sum[0] v0 on a'],
      [elapse(3600), 'retry sum in 5s', 'place sum[0] v0 on a'],
    ],
  },
  {
    name: 'the delay falls back once an allocation has outlived the longest delay',
    given: [web({ group: policy({ MaxDelay: 10 * SECOND }) })],
    steps: [
      [crash, 'retry web in 5s'],
      [together(elapse(5), crash), 'place web[0] v0 on a', 'retry web in 10s'],
      [together(elapse(10), crash), 'place web[0] v0 on a', 'retry web in 10s'],
      [together(elapse(30), crash), 'place web[0] v0 on a', 'retry web in 5s'],
    ],
  },
]);

test.for([
  ['constant', [5, 5, 5, 5, 5, 5, 5, 5]],
  ['exponential', [5, 10, 20, 40, 60, 60, 60, 60]],
  ['fibonacci', [5, 5, 10, 15, 25, 40, 60, 60]],
] as const)('%s delays are %j', ([DelayFunction, expected]) => {
  const group = policy({ DelayFunction, MaxDelay: MINUTE });
  const { log } = worldAfter({ a: {} }, [web({ release: 'broken', group }), elapse(300)]);
  const delays = log.flatMap((line) => /^retry web in (\d+)s/.exec(line)?.[1] ?? []).map(Number);
  expect(delays.slice(0, expected.length)).toEqual(expected);
});

test('the follow-up does its work even if it runs a moment early', () => {
  const world = worldAfter({ a: {} }, [web()]);
  perform(world, crash);
  const [failed] = world.allocations.values();
  const now = world.now + 29.999 * SECOND;
  const createdBy = (evaluationId = '') => schedule(world.view('web'), { evaluationId, now, seed: 's' }).created;
  expect(createdBy('another')).toEqual([]);
  expect(createdBy(failed?.FollowupEvalID)).toMatchObject([
    { RescheduleTracker: { Events: [{ PrevAllocID: failed?.ID, PrevNodeID: 'a', Delay: 30 * SECOND }] } },
  ]);
});
