import { describe, expect, test } from 'vitest';
import { portsHeldBy } from '../../../src/model/allocations/allocated-resources.ts';
import { demandOf } from '../../../src/scheduler/placement/demand.ts';
import { NODE_FILTERS } from '../../../src/scheduler/placement/filters.ts';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../../support/jobs.ts';
import { buildNode, type NodeOptions } from '../../support/nodes.ts';

function plan(options: JobOptions, ...nodeOptions: NodeOptions[]) {
  const nodes = (nodeOptions.length > 0 ? nodeOptions : [{}]).map((each, at) => buildNode(`node${at}`, each));
  const view = { job: buildJob('web', options), nodes, allocations: [], deployment: undefined, occupants: () => [] };
  return schedule(view, { evaluationId: 'e', now: 0, seed: 's' });
}

const network = (fields: object) => ({ group: { Networks: [fields] } });
const portsOf = ({ created }: ReturnType<typeof plan>) =>
  created.flatMap((each) => portsHeldBy(each.AllocatedResources));

describe("refusals are counted in Nomad's words", () => {
  test.for<[string, JobOptions]>([
    ['missing drivers', { task: { Driver: 'qemu' } }],
    ['${meta.no} is_set ', { constraints: [['${meta.no}', 'is_set', '']] }],
    ['a = b', { job: { Constraints: [{ LTarget: 'a', Operand: '=', RTarget: 'b' }] } }],
    ['c = d', { task: { Constraints: [{ LTarget: 'c', Operand: '=', RTarget: 'd' }] } }],
    ['missing network', network({ Mode: 'cni/mesh' })],
    ['missing host network "pub" for port "p"', network({ DynamicPorts: [{ Label: 'p', HostNetwork: 'pub' }] })],
    ['missing devices', { task: { Resources: { Devices: [{ Name: 'gpu' }] } } }],
    ['missing compatible host volumes', { group: { Volumes: { v: { Name: 'v', Type: 'host', Source: 'v' } } } }],
    ['distinct_hosts', { count: 2, constraints: [['', 'distinct_hosts', 'true']] }],
    ['missing property "${meta.no}"', { constraints: [['${meta.no}', 'distinct_property', '']] }],
    [
      'distinct_property: ${node.datacenter}=dc1 used by 2 allocs',
      { count: 3, constraints: [['${node.datacenter}', 'distinct_property', '2']] },
    ],
  ])('%s', ([reason, options]) => {
    expect(plan(options).failures.app).toMatchObject({ NodesFiltered: 1, ConstraintFiltered: { [reason]: 1 } });
  });

  test.for<[string, JobOptions, NodeOptions]>([
    ['cpu', { cpuMhz: 101 }, { cpuMhz: 100 }],
    ['memory', { memoryMb: 101 }, { memoryMb: 100 }],
    ['disk', {}, { diskMb: 299 }],
    ['network: reserved port collision ssh=22', { ports: { ssh: 22 } }, { reservedPorts: '1-10, 22' }],
    ['network: dynamic port selection failed', { ports: { a: 0, b: 0 } }, { dynamicPorts: [9000, 9000] }],
  ])('%s', ([reason, options, node]) => {
    expect(plan(options, node).failures.app).toMatchObject({ NodesExhausted: 1, DimensionExhausted: { [reason]: 1 } });
  });
});

test('the metrics leave out nodes of other pools and datacenters, and those that take no work', () => {
  const { failures, queued } = plan(
    { count: 3, cpuMhz: 20_000, job: { Datacenters: ['dc*'] } },
    { NodeClass: 'small' },
    { Datacenter: 'dc2', Drivers: {} },
    { Datacenter: 'moon' },
    { NodePool: 'gpu' },
    { SchedulingEligibility: 'ineligible' },
  );
  expect(queued).toEqual({ app: 3 });
  expect(failures.app).toMatchObject({
    NodesInPool: 2,
    NodesAvailable: { dc1: 1, dc2: 1 },
    NodesEvaluated: 2,
    NodesFiltered: 1,
    ClassFiltered: null,
    ClassExhausted: { small: 1 },
    ResourcesExhausted: { main: { CPU: 60_000, MemoryMB: 0 } },
    CoalescedFailures: 2,
  });
});

test('the pool `all` holds every node', () => {
  expect(plan({ job: { NodePool: 'all' } }, { NodePool: 'gpu' }).created).toHaveLength(1);
});

test('the bin-pack score is the one that Nomad gives', () => {
  const [placed] = plan({ memoryMb: 300 }, { cpuMhz: 100_000, memoryMb: 100_000 }).created;
  expect(placed?.Metrics.ScoreMetaData?.[0]?.NormScore).toBeCloseTo(0.005102159864729493, 12);
});

test('a property that one node uses up is closed to the others that share it', () => {
  const racks = ['r1', 'r1', 'r2'].map((rack) => ({ Meta: { rack } }));
  const { created } = plan({ count: 3, constraints: [['${meta.rack}', 'distinct_property', '']] }, ...racks);
  expect(created.map(({ NodeID }) => NodeID)).toEqual(['node0', 'node2']);
});

test("a job's distinct_hosts holds between its groups", () => {
  const TaskGroups = ['one', 'two'].map((Name) => ({ Name, Tasks: [{ Name: 'main', Driver: 'raw_exec' }] }));
  const { created } = plan({ job: { TaskGroups, Constraints: [{ Operand: 'distinct_hosts' }] } }, {}, {});
  expect(created.map(({ NodeID }) => NodeID)).toEqual(['node0', 'node1']);
});

test('a filter keeps what was wanted and what was found, for every check that failed', () => {
  const job = buildJob('web', {
    constraints: [
      ['${attr.kernel.name}', '=', 'windows'],
      ['${meta.rack}', 'is_set', ''],
    ],
  });
  const demands = job.TaskGroups.map((group) => demandOf(job, group));
  expect(
    demands.flatMap((demand) => NODE_FILTERS.flatMap((filter) => filter(demand, buildNode('a'), undefined))),
  ).toMatchObject([
    { kind: 'filtered', wanted: 'windows', actual: 'linux' },
    { kind: 'filtered', wanted: 'is_set', actual: undefined },
  ]);
});

describe('ports', () => {
  test('dynamic ones fill their range across nodes, around static and reserved ones', () => {
    const node: NodeOptions = { dynamicPorts: [9000, 9004], reservedPorts: '9001' };
    const values = (options: JobOptions) =>
      portsOf(plan(options, node, node))
        .map(({ Value }) => Value)
        .sort();
    expect(values({ count: 5, ports: { http: 0 } })).toEqual([9000, 9002, 9003, 9004]);
    expect(values({ ports: { a: 0, b: 0, c: 0, fixed: 9003 } })).toEqual([9000, 9002, 9003, 9004]);
  });

  test('each is on the address of its host network, which may come from the node', () => {
    const ports = network({
      ReservedPorts: [{ Label: 'outer', Value: 80, HostNetwork: '${meta.edge}' }],
      DynamicPorts: [{ Label: 'inner', To: 8080 }],
    });
    const node: NodeOptions = { Meta: { edge: 'pub' }, hostNetworks: { pub: '127.0.0.9' }, dynamicPorts: [9000, 9000] };
    expect(plan(ports, node).created[0]?.AllocatedResources.Shared).toMatchObject({
      Ports: [
        { Label: 'outer', HostIP: '127.0.0.9', Value: 80 },
        { Label: 'inner', HostIP: '127.0.0.1', Value: 9000, To: 8080 },
      ],
      Networks: [{ DynamicPorts: [{ Label: 'inner', Value: 9000 }] }],
    });
  });

  test('ignore_collision lets allocations share one', () => {
    const shared = network({ ReservedPorts: [{ Label: 'http', Value: 80, IgnoreCollision: true }] });
    expect(plan({ count: 2, ...shared }).created).toHaveLength(2);
  });

  test("those of a task's own network block are reserved too", () => {
    const task = { Resources: { Networks: [{ MBits: 9999, ReservedPorts: [{ Label: 'http', Value: 80 }] }] } };
    expect(portsOf(plan({ count: 2, task }))).toEqual([{ Label: 'http', HostIP: '127.0.0.1', Value: 80 }]);
  });
});
