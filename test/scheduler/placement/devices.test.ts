import { expect, test } from 'vitest';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { buildJob } from '../../support/jobs.ts';
import { buildNode } from '../../support/nodes.ts';

const Instances = ['a', 'b', 'c', 'd', 'broken'].map((ID) => ({ ID, Healthy: ID !== 'broken' }));
const plain = buildNode('gpu1');
const Devices = [{ Vendor: 'nvidia', Type: 'gpu', Name: 'T4', Instances }];
const node = { ...plain, NodeResources: { ...plain.NodeResources, Devices } };

function plan(id: string, Name: string, count: number, occupants = []) {
  const job = buildJob(id, { count, task: { Resources: { CPU: 10, MemoryMB: 10, Devices: [{ Name, Count: 2 }] } } });
  const view = { job, nodes: [node], allocations: [], deployment: undefined, occupants: () => occupants };
  return schedule(view, { evaluationId: id, now: 0, seed: id });
}

const instancesIn = ({ created }) =>
  created.map((each) => each.AllocatedResources.Tasks.main.Devices[0].DeviceIDs.join());

test.for(['gpu', 'nvidia/gpu', 'nvidia/gpu/T4'])('each healthy instance of %s is given once', (name) => {
  const planned = plan('train', name, 3);
  expect(instancesIn(planned)).toEqual(['a,b', 'c,d']);
  expect(planned.failures.app.DimensionExhausted).toEqual({ 'devices: no devices match request': 1 });
});

test("another job's instances are taken, and another make is missing", () => {
  expect(instancesIn(plan('infer', 'gpu', 2, plan('train', 'gpu', 1).created))).toEqual(['c,d']);
  expect(plan('infer', 'amd/gpu', 1).failures.app.ConstraintFiltered).toEqual({ 'missing devices': 1 });
});
