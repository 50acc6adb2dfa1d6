import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_SCHEDULER_CONFIG } from '../../../src/model/scheduling/scheduler-config.ts';
import { Census } from '../../../src/scheduler/placement/census.ts';
import { demandOf } from '../../../src/scheduler/placement/demand.ts';
import { Ledger } from '../../../src/scheduler/placement/ledger.ts';
import { scoreNode } from '../../../src/scheduler/placement/scorers.ts';
import { schedule } from '../../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../../support/jobs.ts';
import { buildNode } from '../../support/nodes.ts';

const RACKS = ['r1', 'r2', 'r3'].map((rack) => buildNode(rack, { Meta: { rack } }));

function plan(options: JobOptions, nodes = RACKS, settings = {}) {
  const config = { ...DEFAULT_SCHEDULER_CONFIG, ...settings };
  const view = { job: buildJob('web', options), nodes, config, allocations: [], occupants: () => [] };
  return schedule(view, { evaluationId: 'e', now: 0, seed: 's' });
}

/** For each placement, one scorer's verdicts on the nodes, in the order of their names. */
const scores = ({ created }, scorer: string) =>
  created.map(({ Metrics }) =>
    Metrics.ScoreMetaData.toSorted((a, b) => a.NodeID.localeCompare(b.NodeID)).map(
      ({ Scores }) => Math.round((Scores[scorer] ?? 0) * 1000) / 1000,
    ),
  );

const spread = (Attribute: string, targets = {}, Weight = 50) => ({
  Attribute,
  Weight,
  SpreadTarget: Object.entries(targets).map(([Value, Percent]) => ({ Value, Percent })),
});
const affinity = (RTarget: string, Weight: number) => ({ LTarget: '${meta.rack}', Operand: '=', RTarget, Weight });

// The figures in these three are those that Nomad 1.11 gives.
test('an even spread', () => {
  const all = scores(plan({ count: 8, group: { Spreads: [spread('${meta.rack}')] } }), 'allocation-spread');
  expect([...all.slice(0, 5), all[7]]).toEqual([
    [0, 0, 0],
    [-1, 1, 1],
    [-1, -1, 1],
    [-1, -1, -1],
    [-1, 1, 1],
    [-0.5, 0.5, 0.5],
  ]);
});

test('weighted targets, with the rest shared among the other values', () => {
  const Spreads = [spread('${meta.rack}', { r1: 60 }), spread('${node.datacenter}', { dc1: 100 }, 25)];
  expect(scores(plan({ count: 5, group: { Spreads } }), 'allocation-spread')).toEqual([
    [0.711, 0.6, 0.6],
    [0.422, 0.533, 0.533],
    [0.356, 0.133, 0.133],
    [0.289, -0.267, -0.267],
    [0, -0.333, -0.333],
  ]);
});

test("affinities of the job and the task, as a part of all the group's weights", () => {
  const planned = plan({ job: { Affinities: [affinity('r3', 30)] }, task: { Affinities: [affinity('r1', -60)] } });
  expect(scores(planned, 'node-affinity')).toEqual([[-0.667, 0, 0.333]]);
  expect(planned.created[0].NodeName).toBe('r3');
});

test('binpack takes the node that it fills most, and spread the one that it fills least', () => {
  const nodes = [buildNode('large'), buildNode('small', { memoryMb: 500 })];
  expect(plan({}, nodes).created[0].NodeName).toBe('small');
  expect(plan({}, nodes, { SchedulerAlgorithm: 'spread' }).created[0].NodeName).toBe('large');
});

test('memory_max counts only with oversubscription, and takes no room', () => {
  const options = { task: { Resources: { MemoryMB: 100, MemoryMaxMB: 50_000 } } };
  const maxOf = ({ created }) => created[0].AllocatedResources.Tasks.main.Memory.MemoryMaxMB;
  expect(maxOf(plan(options))).toBe(0);
  expect(maxOf(plan(options, RACKS, { MemoryOversubscriptionEnabled: true }))).toBe(50_000);
});

test('local nodes share their cores, and others do not', () => {
  const options = { count: 2, task: { Resources: { Cores: 2 } } };
  const nodes = (Attributes) => ['a', 'b'].map((name) => buildNode(name, { cores: [4, 5, 6], Attributes }));
  const cpus = plan(options, nodes({ 'cpu.frequency': '2000' })).created.map(
    ({ AllocatedResources }) => AllocatedResources.Tasks.main.Cpu,
  );
  expect(cpus).toEqual(Array(2).fill({ CpuShares: 4000, ReservedCores: [4, 5] }));
  const local = plan(options, nodes({ 'nomadish.version': '1' }));
  expect([local.created.length, local.failures.app.DimensionExhausted]).toEqual([1, { cores: 2 }]);
});

test('each allocation goes where scoring every node afresh would put it', () => {
  const rack = fc.constantFrom('r1', 'r2', 'r3');
  const node = fc.record({
    memoryMb: fc.constantFrom(2000, 3000, 8000),
    Datacenter: fc.constantFrom('dc1', 'dc2'),
    Meta: fc.record({ rack }, { requiredKeys: [] }),
  });
  const group = fc.record({
    Affinities: fc.subarray([affinity('r1', 40), affinity('r2', -20)]),
    Spreads: fc.subarray([
      spread('${meta.rack}'),
      spread('${node.unique.id}'),
      spread('${node.datacenter}', { dc1: 70 }),
    ]),
  });
  fc.assert(
    fc.property(fc.array(node, { minLength: 1, maxLength: 9 }), group, (options, group) => {
      const nodes = options.map((each, at) => buildNode(`n${at}`, each));
      const byId = new Map(nodes.map((each) => [each.ID, each]));
      const { created } = plan({ count: 15, group }, nodes);
      const demand = demandOf(created[0].Job, created[0].Job.TaskGroups[0]);
      for (const [at, { Metrics }] of created.entries()) {
        const before = created.slice(0, at);
        const context = { ledger: new Ledger(byId, before), census: new Census(byId, before), failedOn: new Set() };
        const best = Math.max(...nodes.map((each) => scoreNode(demand, each, context).NormScore));
        expect(scoreNode(demand, byId.get(created[at].NodeID), context).NormScore).toBeCloseTo(best, 12);
        expect(Metrics.ScoreMetaData).toHaveLength(Math.min(5, nodes.length));
      }
    }),
    { seed: 4, numRuns: 40 },
  );
});
