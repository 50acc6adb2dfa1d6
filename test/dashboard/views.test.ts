import { createServer } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Api } from '../../src/client/api/api.ts';
import { remoteEndpoint } from '../../src/client/api/endpoint.ts';
import { hung, plain } from '../../src/dashboard/cells.ts';
import { findView } from '../../src/dashboard/find-view.ts';
import { ClusterModel } from '../../src/dashboard/model/model.ts';
import { snapshotOf } from '../../src/dashboard/snapshot.ts';
import { usageBar } from '../../src/dashboard/views/bars.ts';
import { progressBar } from '../../src/dashboard/views/deployment-rows.ts';
import { jobRows } from '../../src/dashboard/views/job-rows.ts';
import { nodeRows } from '../../src/dashboard/views/node-rows.ts';
import { rolloutsInBrief } from '../../src/dashboard/views/rollouts.ts';
import { serviceRows } from '../../src/dashboard/views/service-rows.ts';
import { taskRows } from '../../src/dashboard/views/task-rows.ts';
import { isPartOf } from '../../src/model/jobs/deployment.ts';
import { dashboardOver, subject } from '../support/dashboard.ts';
import { listening } from '../support/ports.ts';

const OF_WEB = { Namespace: 'default', JobID: 'web' };
const JOB = { ID: 'web', Namespace: 'default', Type: 'service', Stop: false, Status: 'running', SubmitTime: 10 };
const RUNNING = {
  ...OF_WEB,
  ID: 'a',
  Name: 'web.app[0]',
  TaskGroup: 'app',
  DesiredStatus: 'run',
  ClientStatus: 'running',
};
const GROUP = { DesiredTotal: 3, DesiredCanaries: 0, PlacedAllocs: 2, HealthyAllocs: 1, UnhealthyAllocs: 0 };
const DEPLOYMENT = { ...OF_WEB, ID: 'd', JobVersion: 1, Status: 'running', ModifyIndex: 5, TaskGroups: { app: GROUP } };
const BLOCKED = {
  ...OF_WEB,
  ID: 'e',
  Status: 'blocked',
  FailedTGAllocs: { app: { CoalescedFailures: 1, DimensionExhausted: { memory: 1 } } },
};

function rowsOfJobs(lists) {
  const model = new ClusterModel({ Allocation: [RUNNING], Job: [JOB], Node: [], ...lists });
  const { jobs, rows, deployments, unplaced } = model.snapshot();
  return jobRows(jobs, rows, deployments, unplaced);
}

const ended = (ClientStatus) => ({ Job: [{ ...JOB, Status: 'dead' }], Allocation: [{ ...RUNNING, ClientStatus }] });
const failedAt = (ModifyTime) => ({
  Deployment: [{ ...DEPLOYMENT, Status: 'failed', StatusDescription: 'Late', ModifyTime }],
});

const revertedAt = (ModifyTime) => ({
  Deployment: [
    { ...DEPLOYMENT, ID: 'back', JobVersion: 2, CreateIndex: 2, Status: 'successful' },
    {
      ...DEPLOYMENT,
      CreateIndex: 1,
      Status: 'failed',
      StatusDescription: 'Late - rolling back to job version 0',
      ModifyTime,
    },
  ],
});

test.each([
  ['web v1 failed and was reverted', revertedAt(10)],
  ['', revertedAt(9)],
  ['web v1 deploying 1/3', { Deployment: [DEPLOYMENT] }],
  ['2 deploying', { Deployment: [DEPLOYMENT, { ...DEPLOYMENT, ID: 'other', JobID: 'db' }] }],
])('the header says of rollouts: "%s"', (expected, lists) => {
  const { jobs, deployments } = new ClusterModel({ Allocation: [], Job: [JOB], Node: [], ...lists }).snapshot();
  expect(plain(rolloutsInBrief(jobs, deployments))).toBe(expected);
});

test.each([
  ['running 1/1', {}],
  ['unplaced 1/3 out of memory', { Evaluation: [BLOCKED] }],
  ['deploying 1/1 v1: 1 of 3 healthy', { Deployment: [DEPLOYMENT] }],
  [
    'deploying 1/1 v1: awaits promotion',
    { Deployment: [{ ...DEPLOYMENT, TaskGroups: { app: { ...GROUP, DesiredCanaries: 1 } } }] },
  ],
  ['failing 1/1 v1: Late', failedAt(11)],
  ['running 1/1', failedAt(9)],
  ['reverted 1/1 v1 failed, and was rolled back', revertedAt(10)],
  ['running 1/1', revertedAt(9)],
  ['failed 0/1 -', ended('failed')],
  ['complete 0/0', ended('complete')],
  ['dead 0/0', { ...ended('failed'), Allocation: [] }],
  ['stopping 0/0', { Job: [{ ...JOB, Stop: true }], Allocation: [{ ...RUNNING, DesiredStatus: 'stop' }] }],
  ['stopped 0/0', { Job: [{ ...JOB, Stop: true }], Allocation: [] }],
  ['ready 0/0 0 jobs launched', { Job: [{ ...JOB, Periodic: true }], Allocation: [] }],
])('a job is shown as %s', (expected, lists) => {
  const [{ condition, running, wanted, note }] = rowsOfJobs(lists);
  expect(`${condition.word} ${running}/${wanted} ${note}`.trim()).toBe(expected);
});

test('a job in trouble comes first, and is not confused with its namesake elsewhere', () => {
  const Job = [{ ...JOB, Namespace: 'a', Stop: true }, JOB, { ...JOB, Namespace: 'shop' }];
  const rows = rowsOfJobs({ Job, Evaluation: [{ ...BLOCKED, Namespace: 'shop' }] });
  expect(rows.map(({ job, running }) => `${job.Namespace} ${running}`)).toEqual(['shop 0', 'default 1', 'a 0']);
});

test('a bar tells little from nothing, and progress nearly all from all', () => {
  expect([0, 1, 50, 100, 150].map((used) => plain(usageBar(used, 100, 4)))).toEqual([
    '░░░░   0%',
    '█░░░   1%',
    '██░░  50%',
    '████ 100%',
    '████ 150%',
  ]);
  expect(plain(progressBar({ desired: 100, healthy: 99, undecided: 0, unhealthy: 0 }, 4))).toBe('███░ 99/100');
  expect(plain(progressBar({ desired: 4, healthy: 1, undecided: 1, unhealthy: 1 }, 8))).toBe('██▒▒××░░ 1/4');
});

test('a progress bar keeps its width, whatever the counts', () => {
  const count = fc.oneof(fc.nat(3), fc.nat(500));
  const progress = fc.record({ desired: count, healthy: count, undecided: count, unhealthy: count });
  const property = fc.property(progress, (each) => void expect(plain(progressBar(each, 12)).indexOf(' ')).toBe(12));
  fc.assert(property, { seed: 1 });
});

test("a deployment's allocations are known from a list and from an event", () => {
  const over = { ...DEPLOYMENT, Status: 'successful' };
  const candidates = [
    { DeploymentID: 'd' },
    { JobVersion: 1, CreateIndex: 4 },
    { JobVersion: 1, CreateIndex: 6 },
    { JobVersion: 0 },
  ];
  expect(candidates.map((more) => isPartOf(over, { ...RUNNING, ...more }))).toEqual([true, true, false, false]);
});

const RESOURCES = {
  Tasks: {
    app: { Cpu: { CpuShares: 100 }, Memory: { MemoryMB: 64 } },
    a: { Cpu: { CpuShares: 50 }, Memory: { MemoryMB: 90 } },
  },
  TaskLifecycles: { a: { Hook: 'prestart' } },
  Shared: { DiskMB: 300 },
};

test('a node counts what has not ended, and one that drains comes first', () => {
  const node = (ID, Drain) => ({ ID, Status: 'ready', Drain });
  const tenants = ['running', 'pending', 'failed'].map((ClientStatus) => ({
    NodeID: '1',
    ClientStatus,
    AllocatedResources: RESOURCES,
  }));
  expect(nodeRows([node('1', false), node('2', true)], tenants)).toMatchObject([
    { condition: { word: 'draining' }, allocations: 0 },
    { condition: { word: 'ready' }, allocations: 2, held: { cpuMhz: 200, memoryMb: 180, diskMb: 600 } },
  ]);
});

test('a service has the health of its worst instance, if any is known', () => {
  const instance = (ServiceName, Health) => ({ ServiceName, Namespace: 'default', Health, Tags: null });
  expect(serviceRows([instance('a'), instance('b', 'passing'), instance('b', 'critical')])).toMatchObject([
    { ServiceName: 'b', condition: { word: 'critical' }, up: 1 },
    { ServiceName: 'a', condition: { word: '-' }, up: undefined },
  ]);
});

test('tasks are listed before their node has told of them, the main one first unless another has failed', () => {
  const listed = (TaskStates) =>
    taskRows({ ...RUNNING, AllocatedResources: RESOURCES, TaskStates }).map(
      ({ name, condition }) => `${name} ${condition.word}`,
    );
  expect(listed(null)).toEqual(['app pending', 'a pending']);
  expect(listed({ a: { State: 'dead', Failed: true } })).toEqual(['a failed', 'app pending']);
});

test('a long row of a description goes on below its last column', () => {
  expect(hung('5s ago  Exit  one two three four five', 30)).toEqual([
    '5s ago  Exit  one two three ',
    '              four five',
  ]);
});

test('a view that cannot be read says why, and fills once it can', async () => {
  const answers = {
    '/v1/jobs': [JOB],
    '/v1/service/web': [{ ...OF_WEB, ID: 's', ServiceName: 'web', Address: '::1', Port: 80 }],
  };
  const refused = new Set(['/v1/nodes', '/v1/services']);
  const topics = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    if (pathname === '/v1/event/stream') return void topics.push(...searchParams.getAll('topic'));
    if (refused.has(pathname)) return void response.writeHead(403).end('Permission denied');
    response.end(JSON.stringify(answers[pathname] ?? []));
  });
  const { url } = await listening(server);
  const api = new Api(remoteEndpoint(url, undefined));
  await expect(snapshotOf({ api, subject, view: findView('nodes') })).rejects.toThrow('may not read nodes');
  await expect(snapshotOf({ api, subject, view: findView('services') })).rejects.toThrow('Permission denied');
  const { type, shows, session } = await dashboardOver(api);

  await type(':nodes\r');
  await shows('This token may not read nodes');
  await type(':services\r');
  await shows(/Error: Permission denied[\s\S]*tried again/);
  expect(topics).toEqual(['Allocation', 'Job', 'Deployment', 'Evaluation', 'Service']);

  refused.clear();
  answers['/v1/services'] = [{ Namespace: 'default', Services: [{ ServiceName: 'web' }] }];
  session.model.apply({ kind: 'listed', lists: { Allocation: [], Job: [], Node: [] } }, 0);
  await shows(/› web +web +- +1 +\[::1]:80/);
});
