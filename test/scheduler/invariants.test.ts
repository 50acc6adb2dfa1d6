// What holds of the scheduler as a function, over histories that nobody thought of. `perform` checks after every call
// that asking again changes nothing. What holds of a whole cluster is for test/simulation.

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mapValues } from '../../src/base/collections.ts';
import { SECOND } from '../../src/base/time.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../support/jobs.ts';
import {
  type Action,
  drain,
  elapse,
  letAllPreempt,
  perform,
  purge,
  reopen,
  setNode,
  stall,
  stop,
  worldAfter,
} from './story.ts';

const SETTINGS = { seed: 20_260_101, numRuns: 50 };
const NODES = {
  a: { memoryMb: 700, dynamicPorts: [9000, 9011] as [number, number], Meta: { rack: 'r1' } },
  b: { memoryMb: 1000, dynamicPorts: [9000, 9011] as [number, number], Meta: { rack: 'r1' } },
  c: { memoryMb: 400, address: '127.0.0.2', Meta: { rack: 'r2' } },
};
const TYPES = { web: 'service', api: 'service', sum: 'batch', agent: 'system', scan: 'sysbatch' } as const;

const jobId = fc.constantFrom<keyof typeof TYPES>('web', 'web', 'web', 'api', 'sum', 'agent', 'agent', 'scan');
const nodeId = fc.constantFrom(...Object.keys(NODES));

const jobOptions = fc.record({
  count: fc.nat(4),
  hasSecondGroup: fc.constantFrom(false, false, true),
  release: fc.constantFrom('1', '2', '3', 'broken'),
  memoryMb: fc.constantFrom(100, 100, 300),
  ports: fc.constantFrom<JobOptions['ports']>(undefined, undefined, { http: 0 }, { http: 9003, admin: 0 }),
  constraints: fc.constantFrom<JobOptions['constraints']>(
    [],
    [],
    [['', 'distinct_hosts', '']],
    [['${meta.rack}', 'distinct_property', '2']],
    [['${meta.rack}', '=', 'r1']],
  ),
  group: fc.record({
    Disconnect: fc.oneof(fc.constant(undefined), fc.constant({ StopOnClientAfter: 20 * SECOND }), {
      weight: 4,
      arbitrary: fc.record({
        LostAfter: fc.constantFrom(20 * SECOND, 3600 * SECOND, 3600 * SECOND),
        Replace: fc.constantFrom(true, true, false),
        Reconcile: fc.constantFrom('best_score', 'keep_original', 'keep_replacement', 'longest_running'),
      }),
    }),
  }),
  update: fc.record({
    MaxParallel: fc.nat(2),
    Canary: fc.constantFrom(0, 0, 1, 3),
    AutoPromote: fc.boolean(),
    AutoRevert: fc.boolean(),
    HealthyDeadline: fc.constant(20 * SECOND),
    ProgressDeadline: fc.constant(40 * SECOND),
  }),
});

function submit(id: keyof typeof TYPES, options: JobOptions & { hasSecondGroup: boolean }): Action {
  const type = TYPES[id];
  const count = type.startsWith('sys') ? Math.min(1, options.count ?? 1) : options.count;
  const job = buildJob(id, { ...options, type, count, update: type.endsWith('batch') ? undefined : options.update });
  const second = options.hasSecondGroup ? job.TaskGroups.map((group) => ({ ...group, Name: 'second' })) : [];
  return (world) => world.register({ ...job, TaskGroups: [...job.TaskGroups, ...second] });
}

const end =
  (pick: number, status: 'complete' | 'failed'): Action =>
  (world) => {
    const live = world.live();
    const victim = live[pick % live.length];
    if (victim) world.report(victim, victim.Job.Type.endsWith('batch') ? status : 'failed');
  };

/** An action that prints as the call that made it, so that a counterexample reads as a story. */
const call = <Arguments extends unknown[]>(
  make: (...values: Arguments) => Action,
  ...values: { [Key in keyof Arguments]: fc.Arbitrary<Arguments[Key]> }
) =>
  fc.tuple<Arguments>(...values).map((drawn) =>
    Object.assign(make(...drawn), {
      [fc.toStringMethod]: () => `${make.name}(${JSON.stringify(drawn).slice(1, -1)})`,
    }),
  );

const history = fc.array(
  fc.oneof(
    { weight: 6, arbitrary: call(submit, jobId, jobOptions) },
    { weight: 5, arbitrary: call(elapse, fc.constantFrom(0, 10, 45)) },
    { weight: 2, arbitrary: call(reopen, nodeId) },
    { weight: 2, arbitrary: call(end, fc.nat(20), fc.constantFrom('complete', 'failed')) },
    call(stall, fc.constantFrom(5, 25)),
    call(setNode, nodeId, fc.constant({ Status: 'down' })),
    { weight: 2, arbitrary: call(setNode, nodeId, fc.constant({ Status: 'disconnected' })) },
    call(drain, nodeId, fc.record({ deadlineSeconds: fc.constantFrom(-1, 30, 3600) })),
    fc.oneof(call(stop, jobId), call(purge, jobId)),
  ),
  { maxLength: 30, size: 'max' },
);

function play(actions: Action[]) {
  const world = worldAfter(NODES, []);
  for (const action of actions) perform(world, action);
  return world;
}

test('the same input gives the same plan, and is left as it was', { timeout: 60_000 }, () => {
  fc.assert(
    fc.property(history, jobId, jobOptions, (actions, id, options) => {
      const world = play(actions);
      submit(id, options)(world);
      const view = world.view(id);
      const before = JSON.stringify(view);
      const plan = schedule(view, world.occasion());
      expect(JSON.stringify(view)).toBe(before);
      expect(schedule({ ...view, nodes: view.nodes.toReversed() }, world.occasion())).toEqual(plan);
    }),
    SETTINGS,
  );
});

const rivalry = fc.array(
  fc.oneof(
    {
      weight: 3,
      arbitrary: call(
        submitRival,
        jobId,
        jobOptions,
        fc.record({ Priority: fc.constantFrom(20, 45, 50, 80), Cores: fc.nat(2), isSpread: fc.boolean() }),
      ),
    },
    call(elapse, fc.constantFrom(0, 10)),
    call(stop, jobId),
  ),
  { maxLength: 15, size: 'max' },
);

function submitRival(id, options, { Priority, Cores, isSpread }) {
  const Spreads = isSpread && !TYPES[id].startsWith('sys') ? [{ Attribute: '${meta.rack}' }] : undefined;
  const task = { Resources: { Cores, MemoryMB: options.memoryMb } };
  return submit(id, { ...options, task, job: { Priority, Spreads } });
}

test('jobs that evict each other never overcommit a node or share a core', { timeout: 60_000 }, () => {
  const nodes = mapValues(NODES, (node) => ({ ...node, cores: [0, 1, 2] }));
  let evictions = 0;
  fc.assert(
    fc.property(rivalry, (actions) => {
      const world = worldAfter(nodes, [letAllPreempt]);
      for (const action of actions) perform(world, action);
      evictions += world.log.filter((line) => line.startsWith('evict')).length;
    }),
    { ...SETTINGS, numRuns: 100 },
  );
  expect(evictions).toBeGreaterThan(20);
});
