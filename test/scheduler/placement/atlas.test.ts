import { expect, test } from 'vitest';
import { Atlas } from '../../../src/scheduler/placement/atlas.ts';
import { demandOf } from '../../../src/scheduler/placement/demand.ts';
import { Ledger } from '../../../src/scheduler/placement/ledger.ts';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../../support/jobs.ts';
import { buildNode } from '../../support/nodes.ts';

const nodes = [buildNode('a', { Meta: { rack: 'r1' }, dynamicPorts: [100, 103], reservedPorts: '101' })];

function demand(options: JobOptions, id = 'web') {
  const job = buildJob(id, options);
  return demandOf(job, job.TaskGroups[0]);
}

const portOn = (HostNetwork: string, Label = 'http'): JobOptions => ({
  group: { Networks: [{ DynamicPorts: [{ Label, HostNetwork }] }] },
});

test('jobs that ask the same of a node share one answer, and no others do', () => {
  const atlas = new Atlas(nodes);
  expect(atlas.suitabilityFor(demand({ count: 3, memoryMb: 50 }, 'db'))).toBe(atlas.suitabilityFor(demand({})));
  const different: JobOptions[] = [
    { job: { NodePool: 'gpu' } },
    { job: { Datacenters: ['east'] } },
    { task: { Driver: 'docker' } },
    { task: { Resources: { Devices: [{ Name: 'gpu' }] } } },
    { constraints: [['${meta.rack}', '=', 'r1']] },
    { constraints: [['${meta.rack}', '=', 'r2']] },
    { group: { Networks: [{ Mode: 'cni/other' }] } },
    { group: { Volumes: { data: { Type: 'host', Source: 'data' } } } },
    portOn('default'),
    portOn('public'),
    portOn('public', 'admin'),
  ];
  for (const each of different.map((options) => demand(options)))
    expect(atlas.suitabilityFor(each)).toEqual(new Atlas(nodes).suitabilityFor(each));
});

test("a ledger's layer gives out each dynamic port once, and leaves what is under it as it was", () => {
  const ledger = new Ledger(new Atlas(nodes).byId, []);
  const place = (id: string, leaving = []) => {
    const job = buildJob(id, { count: 2, ports: { http: 0 } });
    const view = { job, nodes, allocations: [], deployment: undefined, occupants: () => [] };
    const occasion = { evaluationId: id, now: 0, seed: id };
    return schedule({ ...view, ledgerOfOthers: () => ledger.without(leaving) }, occasion).created;
  };
  const first = place('first');
  for (const each of first) ledger.count(each, 1);
  expect([place('second').length, place('second', first).length]).toEqual([1, 2]);
  expect([ledger.portsTakenOn('127.0.0.1'), ledger.usedOn('a').memoryMb]).toEqual([2, 200]);
});
