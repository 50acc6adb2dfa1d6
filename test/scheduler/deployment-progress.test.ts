import { describe, expect, test } from 'vitest';
import { SECOND, toTimestamp } from '../../src/base/time.ts';
import type { JobOptions } from '../support/jobs.ts';
import {
  type Action,
  addNode,
  elapse,
  exit,
  find,
  perform,
  reopen,
  run,
  setDeployment,
  setNode,
  stall,
  stop,
  tell,
  together,
  worldAfter,
} from './story.ts';

const web = (options?: JobOptions) => run('web', options);
const succeeded = (version: number) => `v${version}: Deployment completed successfully`;
const hasty = { HealthyDeadline: 15 * SECOND, ProgressDeadline: 20 * SECOND };
const MANUAL = 'v1: Deployment is running but requires manual promotion';
const AUTOMATIC = 'v1: Deployment is running pending automatic promotion';
const PROMOTED = 'v1: Deployment is running';

const vouchFor =
  (wanted: string): Action =>
  (world) => {
    const DeploymentStatus = { Healthy: true, Canary: false, Timestamp: toTimestamp(world.now), ModifyIndex: 0 };
    world.changeAllocation({ ...find(world, wanted), DeploymentStatus });
  };

describe('rolling updates', () =>
  tell([
    {
      name: 'each batch waits for the one before to be healthy',
      given: [web({ count: 3 })],
      steps: [
        [
          web({ count: 3, release: '2', update: { MaxParallel: 2 } }),
          'stop web[0] v0',
          'stop web[1] v0',
          'place web[0] v1 on a',
          'place web[1] v1 on a',
        ],
        [elapse(9)],
        [elapse(1), 'stop web[2] v0', 'place web[2] v1 on a'],
        [elapse(10), succeeded(1)],
      ],
    },
    {
      name: 'growth comes before replacement',
      given: [web()],
      steps: [
        [web({ count: 2, release: '2' }), 'place web[1] v1 on a'],
        [elapse(10), 'stop web[0] v0', 'place web[0] v1 on a'],
      ],
    },
    {
      name: 'an in-place update is judged afresh, from the start of its deployment',
      given: [web()],
      steps: [[web({ task: { KillTimeout: SECOND } }), 'update web[0] v1'], [elapse(9)], [elapse(1), succeeded(1)]],
    },
    {
      name: 'a newer version or a stop cancels the deployment',
      steps: [
        [web(), 'place web[0] v0 on a'],
        [web({ release: '2' }), 'v0: Cancelled due to newer version of job', 'stop web[0] v0', 'place web[0] v1 on a'],
        [stop('web'), 'v1: Cancelled because job is stopped', 'stop web[0] v1'],
      ],
    },
    {
      name: 'a paused deployment replaces nothing',
      given: [web({ count: 2 })],
      steps: [
        [web({ count: 2, release: '2' }), 'stop web[0] v0', 'place web[0] v1 on a'],
        [together(setDeployment('web', 'paused'), elapse(60))],
        [setDeployment('web', 'running'), 'stop web[1] v0', 'place web[1] v1 on a'],
      ],
    },
    {
      name: 'with manual health it waits for a person',
      given: [web({ count: 2 })],
      steps: [
        [web({ count: 2, release: '2', update: { HealthCheck: 'manual' } }), 'stop web[0] v0', 'place web[0] v1 on a'],
        [elapse(400)],
        [vouchFor('web[0] v1'), 'stop web[1] v0', 'place web[1] v1 on a'],
      ],
    },
    {
      name: 'a healthy allocation and its replacement do not count twice',
      given: [web({ count: 2 }), addNode('b')],
      steps: [
        [web({ count: 2, release: '2' }), 'stop web[0] v0', 'place web[0] v1 on b'],
        [
          together(elapse(0), stall(10), setNode('b', { Status: 'down' })),
          'stop web[1] v0',
          'place web[1] v1 on a',
          'lost web[0] v1',
          'place web[0] v1 on a',
        ],
        [(world) => world.report(find(world, 'web[0] v1'), 'running')],
        [stall(10)],
        [elapse(10), succeeded(1)],
      ],
    },
    {
      name: 'a job that has no place yet waits without a deadline',
      nodes: {},
      steps: [
        [web(), 'blocked 1 of web: no nodes'],
        [elapse(7200)],
        [addNode('a'), 'place web[0] v0 on a'],
        [elapse(10), succeeded(0)],
      ],
    },
    {
      name: 'a system job rolls node by node, and its aim follows the nodes',
      nodes: { a: {}, b: {}, c: {} },
      given: [run('agent', { type: 'system' })],
      steps: [
        [
          run('agent', { type: 'system', release: '2', update: { MaxParallel: 1 } }),
          'stop agent[0] v0',
          'place agent[0] v1 on a',
        ],
        [setNode('c', { Status: 'down' }), 'lost agent[0] v0'],
        [elapse(10), 'stop agent[0] v0', 'place agent[0] v1 on b'],
        [elapse(10), succeeded(1)],
      ],
    },
  ]));

describe('failure', () =>
  tell([
    {
      name: 'a crash halts the rollout, which fails at the progress deadline and is reverted',
      given: [web({ count: 2 })],
      steps: [
        [
          web({ count: 2, release: 'broken', update: { ...hasty, AutoRevert: true } }),
          'stop web[0] v0',
          'place web[0] v1 on a',
        ],
        [elapse(19), 'retry web in 30s'],
        [
          elapse(1),
          'v1: Failed due to progress deadline - rolling back to job version 0',
          'update web[1] v2',
          'place web[0] v2 on a',
        ],
        [elapse(60), succeeded(2)],
      ],
    },
    {
      name: 'after a failure the old version is kept alive, and the new one is not retried',
      given: [web({ count: 2 }), web({ count: 2, release: 'broken', update: hasty })],
      steps: [[elapse(600)], [exit('web[1] v0', 'failed'), 'retry web in 30s'], [elapse(30), 'place web[1] v0 on a']],
    },
    {
      name: 'it fails at once if the allocation cannot be retried',
      steps: [
        [
          web({ release: 'broken', group: { ReschedulePolicy: { Attempts: 0, Unlimited: false } } }),
          'place web[0] v0 on a',
        ],
        [elapse(0), 'v0: Failed due to unhealthy allocations'],
      ],
    },
    {
      name: 'with no progress deadline, it fails when an allocation misses its own',
      steps: [
        [web({ update: { ...hasty, ProgressDeadline: 0, AutoRevert: true } }), 'place web[0] v0 on a'],
        [stall(14)],
        [stall(1), 'v0: Failed due to unhealthy allocations - no stable job version to auto revert to'],
      ],
    },
    {
      name: 'a revert that fails is not reverted again',
      given: [web({ update: { ...hasty, AutoRevert: true } })],
      steps: [
        [web({ release: '2', update: { ...hasty, AutoRevert: true } }), 'stop web[0] v0', 'place web[0] v1 on a'],
        [
          stall(20),
          'v1: Failed due to progress deadline - rolling back to job version 0',
          'stop web[0] v1',
          'place web[0] v2 on a',
        ],
        [
          stall(600),
          'v2: Failed due to progress deadline - not rolling back to stable job version 0 as current job has same specification',
        ],
      ],
    },
  ]));

describe('canaries', () =>
  tell([
    {
      name: 'they share the names of those that they replace',
      given: [web({ count: 3 })],
      steps: [
        [
          web({ count: 3, release: '2', update: { Canary: 2, AutoPromote: true } }),
          AUTOMATIC,
          'canary web[0] v1 on a',
          'canary web[1] v1 on a',
        ],
        [elapse(10), PROMOTED, 'stop web[0] v0', 'stop web[1] v0', 'stop web[2] v0', 'place web[2] v1 on a'],
        [elapse(10), succeeded(1)],
      ],
    },
    {
      name: 'shrinking happens at once, and a spare canary stops on promotion',
      given: [web({ count: 3 })],
      steps: [
        [
          web({ count: 2, release: '2', update: { Canary: 3, AutoPromote: true } }),
          AUTOMATIC,
          'stop web[2] v0',
          'canary web[0] v1 on a',
          'canary web[1] v1 on a',
          'canary web[2] v1 on a',
        ],
        [elapse(10), succeeded(1), 'stop web[2] v1', 'stop web[0] v0', 'stop web[1] v0'],
      ],
    },
    {
      name: 'growth waits for promotion',
      given: [web({ count: 2 })],
      steps: [
        [web({ count: 4, release: '2', update: { Canary: 1, AutoPromote: true } }), AUTOMATIC, 'canary web[0] v1 on a'],
        [elapse(10), PROMOTED, 'stop web[0] v0', 'place web[2] v1 on a', 'place web[3] v1 on a'],
        [elapse(10), 'stop web[1] v0', 'place web[1] v1 on a'],
      ],
    },
    {
      name: 'healthy ones wait for a person as long as it takes, and give way to a newer version',
      given: [web()],
      steps: [
        [web({ release: '2', update: { Canary: 1 } }), MANUAL, 'canary web[0] v1 on a'],
        [elapse(7200)],
        [web(), 'v1: Cancelled due to newer version of job', 'stop web[0] v1', 'update web[0] v2'],
      ],
    },
    {
      name: 'before promotion, what is lost comes back as it was',
      given: [web(), web({ release: '2', update: { Canary: 1 } })],
      steps: [
        [setNode('a', { Status: 'down' }), 'lost web[0] v0', 'lost web[0] v1', 'blocked 2 of web: no nodes'],
        [reopen('a'), 'place web[0] v0 on a', 'canary web[0] v1 on a'],
      ],
    },
    {
      name: 'they are stopped when their deployment fails',
      given: [web()],
      steps: [
        [web({ release: '2', update: { ...hasty, Canary: 1 } }), MANUAL, 'canary web[0] v1 on a'],
        [stall(20), 'v1: Failed due to progress deadline', 'stop web[0] v1'],
      ],
    },
    {
      name: 'neither a first version nor an in-place update has any',
      steps: [
        [web({ update: { Canary: 1 } }), 'place web[0] v0 on a'],
        [elapse(10), succeeded(0)],
        [web({ count: 2, update: { Canary: 1 } }), 'update web[0] v1', 'place web[1] v1 on a'],
      ],
    },
    {
      name: "a system job's are a percentage of its nodes, and replace what was there",
      nodes: { a: {}, b: {}, c: {} },
      given: [run('agent', { type: 'system' })],
      steps: [
        [
          run('agent', { type: 'system', release: '2', update: { Canary: 50, AutoPromote: true } }),
          AUTOMATIC,
          'stop agent[0] v0',
          'stop agent[0] v0',
          'canary agent[0] v1 on a',
          'canary agent[0] v1 on b',
        ],
        [elapse(10), PROMOTED, 'stop agent[0] v0', 'place agent[0] v1 on c'],
      ],
    },
  ]));

test('a deployment counts its allocations, and each healthy one moves its deadline on', () => {
  const world = worldAfter({ a: {} }, [web({ count: 3 })]);
  for (const action of [web({ count: 3, release: '2', update: { Canary: 1 } }), elapse(10)]) perform(world, action);
  expect(world.view('web').deployment?.TaskGroups.app).toMatchObject({
    DesiredTotal: 3,
    DesiredCanaries: 1,
    PlacedAllocs: 1,
    PlacedCanaries: [find(world, 'web[0] v1').ID],
    HealthyAllocs: 1,
    UnhealthyAllocs: 0,
    Promoted: false,
    RequireProgressBy: toTimestamp(world.now + 600 * SECOND),
  });
});
