import { expect, test } from 'vitest';
import { MINUTE } from '../../../src/base/time.ts';
import { ClusterModel } from '../../../src/dashboard/model/model.ts';
import { FakeClock } from '../../support/fake-clock.ts';
import { buildNode } from '../../support/nodes.ts';

const clock = new FakeClock();
const JOB = { ID: 'web', Namespace: 'default', Stop: false };

const allocation = (index, more = {}) => ({
  ID: `id-${index}`,
  Name: `web.app[${index}]`,
  Namespace: 'default',
  JobID: 'web',
  NodeName: 'node1',
  DesiredStatus: 'run',
  ClientStatus: 'running',
  CreateTime: clock.now() - 2.5 * MINUTE,
  ...more,
});

const modelOf = (allocations, job = JOB) =>
  new ClusterModel({ Allocation: allocations, Job: [job], Node: [buildNode('node1')] });

const restarting = { t: { State: 'pending', Restarts: 1, Events: [] } };

test.each([
  ['a failure', { ClientStatus: 'failed' }, JOB, 'failing'],
  ['a failure that was replaced', { ClientStatus: 'failed', NextAllocation: 'next' }, JOB, 'ended'],
  ['a failure of a stopped job', { ClientStatus: 'failed' }, { ...JOB, Stop: true }, 'ended'],
  ['a lost one', { ClientStatus: 'lost', DesiredStatus: 'stop' }, JOB, 'failing'],
  ['an unhealthy one', { DeploymentStatus: { Healthy: false } }, JOB, 'failing'],
  ['one that has fallen ill', { DeploymentStatus: { Healthy: true }, Health: { Status: 'unhealthy' } }, JOB, 'failing'],
  ['one that has recovered', { DeploymentStatus: { Healthy: false }, Health: { Status: 'healthy' } }, JOB, 'running'],
  ['one between restarts', { ClientStatus: 'pending', TaskStates: restarting }, JOB, 'failing'],
  ['a new one', { ClientStatus: 'pending' }, JOB, 'pending'],
  ['a finished one', { ClientStatus: 'complete' }, JOB, 'ended'],
])('the standing of %s', (_, fields, job, standing) => {
  expect(modelOf([allocation(0, fields)], job).snapshot().rows[0].standing).toBe(standing);
});

test('failures come first, then names in the order that people count', () => {
  const model = modelOf([allocation(10), allocation(2), allocation(11, { ClientStatus: 'failed' })]);
  expect(model.snapshot().rows.map((row) => row.allocation.ID)).toEqual(['id-11', 'id-2', 'id-10']);
});
