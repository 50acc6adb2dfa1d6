import { expect, test } from 'vitest';
import { outcomeOf } from '../../../src/model/jobs/rollout.ts';
import { allocation, blocked, deployment, evaluation, event, exit, rollout } from '../../support/rollouts.ts';

const WAITS = undefined;
const deploying = [deployment('running')];
const started = event('Started');
const noMemory = blocked({ DimensionExhausted: { memory: 1 } });
const pullFailure = (DisplayMessage) => allocation('pending', [event('Driver Failure', { DisplayMessage })]);
const crashed = (more) => allocation('failed', [started, exit(1), event('Not Restarting', { FailsTask: true })], more);
const later = (more) => evaluation({ ID: 'later', CreateIndex: 20, ...more });

test.each([
  ['the scheduler has yet to look', { evaluations: [evaluation({ Status: 'pending' })] }, WAITS],
  [
    'what found no room is being tried again',
    { evaluations: [noMemory[0], { ...noMemory[1], Status: 'pending', TriggeredBy: 'queued-allocs' }] },
    'unplaced',
  ],
  [
    'another evaluation took over',
    { evaluations: [evaluation({ Status: 'canceled' }), later({ Status: 'pending' })] },
    WAITS,
  ],
  ['the scheduler gave up', { evaluations: [evaluation({ Status: 'failed' })] }, 'evaluation-failed'],
  ['someone stopped the job', { evaluations: [evaluation(), later({ TriggeredBy: 'job-deregister' })] }, 'withdrawn'],
  [
    'the job was stopped before',
    { evaluations: [later({ TriggeredBy: 'job-deregister', CreateIndex: 7 }), evaluation()] },
    'succeeded',
  ],

  ['a deployment is under way', { deployments: deploying, allocations: [allocation('running')] }, WAITS],
  [
    'a deployment succeeded',
    { deployments: [deployment('successful')], allocations: [allocation('running')] },
    'succeeded',
  ],
  ['a deployment failed', { deployments: [deployment('failed')] }, 'deployment-ended'],
  ["an older version's deployment failed", { deployments: [deployment('failed', {}, { JobVersion: 0 })] }, 'succeeded'],
  [
    "a purged namesake's deployment failed",
    { deployments: [deployment('failed', {}, { JobCreateIndex: 2 })] },
    'succeeded',
  ],
  ['there is no deployment and a task is pending', { allocations: [allocation('pending')] }, WAITS],

  ['a service lacks memory', { evaluations: noMemory, deployments: deploying }, WAITS],
  ['a batch job lacks memory', { type: 'batch', evaluations: noMemory }, 'unplaced'],
  [
    'room was found after all',
    { evaluations: noMemory.slice(0, 1), allocations: [allocation('running')] },
    'succeeded',
  ],
  [
    'no node has the driver',
    { evaluations: blocked({ ConstraintFiltered: { 'missing drivers': 1 } }), deployments: deploying },
    'unplaced',
  ],
  [
    'the static port is taken',
    {
      evaluations: blocked({ DimensionExhausted: { 'network: reserved port collision http=80': 1 } }),
      deployments: deploying,
    },
    'unplaced',
  ],
  [
    'one node lacks the driver and one is full',
    {
      evaluations: blocked({
        NodesEvaluated: 2,
        ConstraintFiltered: { 'missing drivers': 1 },
        DimensionExhausted: { cpu: 1 },
      }),
      deployments: deploying,
    },
    WAITS,
  ],

  [
    'an image does not exist',
    { deployments: deploying, allocations: [pullFailure('manifest unknown')] },
    'task-failed',
  ],
  ['a registry timed out', { deployments: deploying, allocations: [pullFailure('i/o timeout')] }, WAITS],
  [
    'a task crashed and will be restarted',
    { deployments: deploying, allocations: [allocation('pending', [started, exit(1)])] },
    WAITS,
  ],
  ['a task crashed once and will be rescheduled', { deployments: deploying, allocations: [crashed()] }, WAITS],
  [
    'a task crashed and nothing retries it',
    { reschedule: { Attempts: 0 }, deployments: deploying, allocations: [crashed()] },
    'task-failed',
  ],
  [
    'a task used up its restarts',
    { deployments: deploying, allocations: [crashed({ task: { Restarts: 2 } })] },
    'task-failed',
  ],
  [
    'a replacement crashed too',
    { deployments: deploying, allocations: [crashed({ RescheduleTracker: { Events: [{}] } })] },
    'task-failed',
  ],
  [
    'the deployment will revert',
    { deployments: [deployment('running', { AutoRevert: true })], allocations: [crashed({ task: { Restarts: 2 } })] },
    WAITS,
  ],
  [
    'an older version crashed',
    { deployments: deploying, allocations: [crashed({ JobVersion: 0, task: { Restarts: 2 } })] },
    WAITS,
  ],

  ['a batch task ran and failed', { type: 'batch', allocations: [crashed({ task: { Restarts: 2 } })] }, 'succeeded'],
  [
    'a batch task awaits its restart',
    { type: 'batch', allocations: [allocation('pending', [started, exit(1)])] },
    'succeeded',
  ],
  [
    'a batch task could not start',
    { type: 'batch', allocations: [allocation('failed', [event('Driver Failure')])] },
    'task-failed',
  ],
])('when %s', (_, story, kind) => {
  expect(outcomeOf(rollout(story))?.kind).toBe(kind);
});

test('a crash over a taken port is final at once', () => {
  const seen = rollout({ deployments: deploying, allocations: [allocation('pending', [started, exit(1)])] });
  const troubles = [{ ...seen.troubles[0], lastWords: ['bind: Address already in use'] }];
  expect(outcomeOf({ ...seen, troubles })?.kind).toBe('task-failed');
});

test.each([
  ['a crash', allocation('failed', [started, exit(3), event('Not Restarting', { FailsTask: true })]), [exit(3)]],
  ['a clean exit of a service', allocation('pending', [started, exit(0), event('Restarting')]), [exit(0)]],
  ['a clean exit that may be the end of its work', allocation('running', [started, exit(0)]), []],
  ['a restart on request', allocation('pending', [started, event('Restart Signaled'), exit(130)]), []],
  ['a retry that succeeded', allocation('complete', [started, exit(1), started, exit(0)]), []],
  [
    'a crash before it became healthy',
    allocation('running', [exit(1), started], { DeploymentStatus: { Healthy: true } }),
    [],
  ],
])('the trouble in %s', (_, troubled, events) => {
  expect(rollout({ allocations: [troubled] }).troubles.map((trouble) => trouble.event)).toEqual(events);
});
