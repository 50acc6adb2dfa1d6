import { expect, test } from 'vitest';
import { batchRunOf, exitCodeOf } from '../../../src/model/jobs/batch-run.ts';
import { formatChildOutcome } from '../../../src/render/jobs/child-outcome.ts';
import { allocation, blocked, evaluation, event, exit } from '../../support/rollouts.ts';

const task = { Name: 'server', Resources: { CPU: 100, Cores: 0, MemoryMB: 512 } };
const group = { Name: 'app', Count: 1, Tasks: [task], EphemeralDisk: { SizeMB: 300 } };
const job = { ID: 'web', Type: 'batch', Version: 1, CreateIndex: 5, TaskGroups: [group] };

const runOf = (view) =>
  batchRunOf(
    { job, evalId: evaluation().ID },
    { current: job, evaluations: [evaluation()], deployments: [], allocations: [], nodes: [], ...view },
  );
const node = (MemoryMB) => ({
  NodeResources: { Cpu: { CpuShares: 1000, TotalCpuCores: 1 }, Memory: { MemoryMB }, Disk: { DiskMB: 1000 } },
});
const full = blocked({ NodesExhausted: 1, DimensionExhausted: { memory: 1 } });
const done = allocation('complete', [event('Started'), exit(0)]);
const failed = (code, more = {}, Time = 1) => allocation('failed', [{ ...exit(code), Time }], more);
const killed = allocation('complete', [event('Killing'), exit(130), event('Killed')], { DesiredStatus: 'stop' });
const retry = evaluation({ ID: 'retry', Status: 'pending', WaitUntil: '2030-01-01T00:00:00Z', CreateIndex: 12 });

test.each([
  ['still runs', { allocations: [allocation('running')] }, undefined],
  ['waits for a restart', { allocations: [allocation('pending', [exit(1), event('Restarting')])] }, undefined],
  ['is complete', { allocations: [done] }, 'succeeded'],
  ['has failed', { allocations: [failed(3)] }, 'failed'],
  [
    'failed, and is to be rescheduled',
    { allocations: [failed(3, { FollowupEvalID: 'retry' })], evaluations: [evaluation(), retry] },
    undefined,
  ],
  [
    'has only a retry of an earlier version to come',
    { allocations: [done], evaluations: [evaluation(), retry] },
    'succeeded',
  ],
  [
    'succeeded when rescheduled',
    { allocations: [failed(3, { NextAllocation: 'b' }), { ...done, CreateIndex: 20 }] },
    'succeeded',
  ],
  [
    'failed only in an earlier version',
    { allocations: [done, failed(3, { JobVersion: 0, Name: 'web.app[1]' })] },
    'succeeded',
  ],
  ['had an allocation stopped for good', { allocations: [killed] }, 'cut-short'],
  ['is being stopped', { allocations: [allocation('running')], current: { ...job, Stop: true } }, undefined],
  ['was stopped', { allocations: [killed], current: { ...job, Stop: true, Version: 2 } }, 'stopped'],
  ['was purged', { current: undefined }, 'stopped'],
  ['was changed', { current: { ...job, Version: 2 } }, 'superseded'],
  ['has no allocation left', {}, 'forgotten'],
  ['queues for a full node', { evaluations: full, nodes: [node(1024)] }, undefined],
  ['is too large for every node', { evaluations: full, nodes: [node(256)] }, 'never-started'],
  ['suits no node', { evaluations: blocked({ NodesExhausted: 0, NodesFiltered: 1 }) }, 'never-started'],
])('a job that %s', (_, view, kind) => expect(runOf(view).end?.kind).toBe(kind));

test('of several failures, the earliest gives the code', () => {
  const { end } = runOf({ allocations: [failed(3, {}, 9), failed(4, { Name: 'web.app[1]' }, 2)] });
  expect(exitCodeOf(end.trouble.event)).toBe(4);
});

test.each([
  [exit(7), 7],
  [event('Terminated', { Signal: 9 }), 137],
  [exit(0), undefined],
  [exit(256), undefined],
  [exit(-1), undefined],
  [event('Driver Failure'), undefined],
])('the exit code of %j is %s', (ending, code) => expect(exitCodeOf(ending)).toBe(code));

test.each([
  ['running', { Status: 'running' }, [failed(3)]],
  ['succeeded', {}, [done]],
  ['failed (exit code 3)', {}, [failed(3)]],
  ['failed to start', {}, [allocation('failed', [event('Driver Failure')])]],
  ['stopped', { Stop: true }, [killed]],
  ['succeeded', { Stop: true }, [{ ...done, DesiredStatus: 'stop' }]],
  ['unknown', {}, []],
])('a child lists as %s', (words, child, allocations) =>
  expect(formatChildOutcome({ Status: 'dead', ...child }, allocations)).toContain(words),
);
