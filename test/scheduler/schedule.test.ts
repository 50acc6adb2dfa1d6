import { describe, expect, test } from 'vitest';
import { SECOND } from '../../src/base/time.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../support/jobs.ts';
import {
  type Action,
  addNode,
  elapse,
  exit,
  find,
  perform,
  purge,
  reopen,
  run,
  setNode,
  stop,
  tell,
  together,
  worldAfter,
} from './story.ts';

const atOnce = { MaxParallel: 0 };
const web = (options?: JobOptions) => run('web', { update: atOnce, ...options });
const batch = (options?: JobOptions) => run('sum', { type: 'batch', ...options });
const agent = (options?: JobOptions) => run('agent', { type: 'system', update: atOnce, ...options });

const groupsOf = (memoryByGroup: Record<string, number>) => ({
  TaskGroups: Object.entries(memoryByGroup).map(([Name, MemoryMB]) => ({
    Name,
    Tasks: [{ Name: 'main', Driver: 'raw_exec', Resources: { MemoryMB } }],
  })),
});

const duplicate: Action = (world) =>
  world.changeAllocation({ ...find(world, 'web[0] v0'), ID: 'twin', CreateIndex: 0 });

describe('service jobs', () =>
  tell([
    {
      name: 'a change of count adds or removes the highest names, and keeps the rest running',
      steps: [
        [web({ count: 2 }), 'place web[0] v0 on a', 'place web[1] v0 on a'],
        [web({ count: 2 })],
        [web({ count: 3 }), 'update web[0] v1', 'update web[1] v1', 'place web[2] v1 on a'],
        [web({ count: 1 }), 'stop web[1] v1', 'stop web[2] v1', 'update web[0] v2'],
        [web({ count: 0 }), 'stop web[0] v2'],
      ],
    },
    {
      name: 'a stopped job starts afresh when it is run again',
      given: [web()],
      steps: [
        [stop('web'), 'stop web[0] v0'],
        [web(), 'place web[0] v2 on a'],
      ],
    },
    {
      name: 'a new job does not adopt the allocations of a purged one with the same id',
      given: [web()],
      steps: [
        [together(purge('web'), web()), 'stop web[0] v0', 'place web[0] v0 on a'],
        [purge('web'), 'stop web[0] v0'],
      ],
    },
    {
      name: 'a renamed group is another group',
      given: [web()],
      steps: [[web({ group: { Name: 'api' } }), 'stop web[0] v0', 'place web.api[0] v1 on a']],
    },
    {
      name: 'a duplicate name that is already stored is repaired',
      given: [web()],
      steps: [[duplicate, 'stop web[0] v0']],
    },
    {
      name: 'a new constraint moves only the allocations that break it',
      nodes: { a: { Meta: { disk: 'ssd' } }, b: {} },
      given: [web({ count: 2 })],
      steps: [
        [
          web({ count: 2, constraints: [['${meta.disk}', '=', 'ssd']] }),
          'update web[0] v1',
          'stop web[1] v0',
          'place web[1] v1 on a',
        ],
      ],
    },
    {
      name: 'adding distinct_hosts separates allocations that share a node',
      given: [web({ count: 2 }), addNode('b')],
      steps: [
        [
          web({ count: 2, constraints: [['', 'distinct_hosts', '']] }),
          'update web[0] v1',
          'stop web[1] v0',
          'place web[1] v1 on b',
        ],
      ],
    },
    {
      name: 'an ineligible node keeps its allocations through an in-place update',
      given: [web(), setNode('a', { SchedulingEligibility: 'ineligible' })],
      steps: [[web({ task: { KillTimeout: SECOND } }), 'update web[0] v1']],
    },
    {
      name: 'what was on a node that is down or gone is lost, and replaced',
      nodes: { a: {}, b: {} },
      given: [web()],
      steps: [
        [setNode('a', { Status: 'down' }), 'lost web[0] v0', 'place web[0] v0 on b'],
        [(world) => world.removeNode('b'), 'lost web[0] v0', 'blocked 1 of web: no nodes'],
        [reopen('a'), 'place web[0] v0 on a'],
      ],
    },
    {
      name: 'an allocation that was stopping when its node went down is lost too',
      given: [web()],
      steps: [
        [stop('web'), 'stop web[0] v0'],
        [setNode('a', { Status: 'down' }), 'lost web[0] v0'],
      ],
    },
  ]));

describe('room', () =>
  tell([
    {
      name: 'memory is free for another job only once its holder has ended',
      nodes: { a: { memoryMb: 512 } },
      given: [run('db', { memoryMb: 400 })],
      steps: [
        [web({ memoryMb: 200 }), 'blocked 1 of web: memory'],
        [together(stop('db'), web({ memoryMb: 200 })), 'stop db[0] v0'],
        [elapse(0), 'place web[0] v0 on a'],
      ],
    },
    {
      name: 'a replacement may have the memory and the port of the allocation that it replaces',
      nodes: { a: { memoryMb: 512 } },
      given: [web({ memoryMb: 400, ports: { http: 80 } })],
      steps: [[web({ memoryMb: 500, ports: { http: 80 } }), 'stop web[0] v0', 'place web[0] v1 on a']],
    },
    {
      name: 'an allocation keeps running if its replacement has no place',
      nodes: { a: { memoryMb: 512 } },
      given: [web({ memoryMb: 400 })],
      steps: [
        [web({ memoryMb: 600 }), 'blocked 1 of web: memory'],
        [run('db', { memoryMb: 200 }), 'blocked 1 of db: memory'],
      ],
    },
    {
      name: 'the memory of one that keeps running is not given to another group of the same plan',
      nodes: { a: { memoryMb: 512 } },
      given: [web({ job: groupsOf({ app: 400 }) })],
      steps: [
        [web({ job: groupsOf({ app: 600, cache: 200 }) }), 'blocked 1 of web: memory', 'blocked 1 of web: memory'],
      ],
    },
    {
      name: 'a port that is given up on one node can be taken on another with the same address',
      nodes: { a: { memoryMb: 200 }, b: {} },
      given: [web({ ports: { http: 80 } })],
      steps: [[web({ ports: { http: 80 }, memoryMb: 300 }), 'stop web[0] v0', 'place web[0] v1 on b']],
    },
    {
      name: 'a static port is used once for each address, not for each node',
      nodes: { a: {}, b: {}, c: { address: '127.0.0.2' } },
      steps: [
        [
          web({ count: 3, ports: { http: 80 } }),
          'place web[0] v0 on a',
          'place web[1] v0 on c',
          'blocked 1 of web: network: reserved port collision http=80',
        ],
      ],
    },
    {
      name: 'jobs pack together, and one job spreads out',
      nodes: { a: {}, b: {}, c: {} },
      steps: [
        [run('db', { constraints: [['${node.unique.name}', '=', 'b']] }), 'place db[0] v0 on b'],
        [web({ count: 3 }), 'place web[0] v0 on b', 'place web[1] v0 on a', 'place web[2] v0 on c'],
      ],
    },
    {
      name: 'a sticky disk keeps a replacement on its node, though another scores higher',
      nodes: { a: {} },
      given: [web({ group: { EphemeralDisk: { Sticky: true } } }), addNode('b', { memoryMb: 200 })],
      steps: [
        [web({ release: '2', group: { EphemeralDisk: { Sticky: true } } }), 'stop web[0] v0', 'place web[0] v1 on a'],
        [web({ release: '3' }), 'stop web[0] v1', 'place web[0] v2 on b'],
      ],
    },
  ]));

describe('batch jobs', () =>
  tell([
    {
      name: 'each version runs once',
      given: [batch()],
      steps: [[exit('sum[0] v0', 'complete')], [batch()], [batch({ release: '2' }), 'place sum[0] v1 on a']],
    },
    {
      name: 'work that is lost is done again, and work that is finished is not',
      given: [batch({ count: 2 }), exit('sum[0] v0', 'complete'), addNode('b')],
      steps: [[setNode('a', { Status: 'down' }), 'lost sum[1] v0', 'place sum[1] v0 on b']],
    },
  ]));

describe('system jobs', () =>
  tell([
    {
      name: 'one runs on each node that suits, as nodes come and go',
      nodes: { a: {}, b: { NodePool: 'gpu' }, c: { Drivers: {} } },
      steps: [
        [agent(), 'place agent[0] v0 on a'],
        [addNode('d'), 'place agent[0] v0 on d'],
        [setNode('a', { Status: 'down' }), 'lost agent[0] v0'],
        [reopen('a'), 'place agent[0] v0 on a'],
        [agent({ constraints: [['${node.unique.name}', '=', 'a']] }), 'stop agent[0] v0', 'update agent[0] v1'],
        [agent({ count: 0 }), 'stop agent[0] v1'],
      ],
    },
    {
      name: 'a full node is a failure, and so is having no node that suits',
      nodes: { a: {}, b: { memoryMb: 50 } },
      steps: [
        [agent(), 'place agent[0] v0 on a', 'blocked 1 of agent: memory'],
        [run('odd', { type: 'system', task: { Driver: 'qemu' } }), 'blocked 0 of odd: missing drivers'],
      ],
    },
    {
      name: 'those that a rollout could not reach are replaced max_parallel at a time too',
      nodes: { a: {}, b: {}, c: {} },
      given: [
        agent({ update: { MaxParallel: 1 } }),
        ...['b', 'c'].map((id) => setNode(id, { SchedulingEligibility: 'ineligible' })),
        agent({ update: { MaxParallel: 1 }, release: '2' }),
      ],
      steps: [
        [together(reopen('b'), reopen('c')), 'stop agent[0] v0', 'place agent[0] v1 on b'],
        [elapse(10), 'stop agent[0] v0', 'place agent[0] v1 on c'],
      ],
    },
    {
      name: 'a rollout goes on to the last node when one that it has reached becomes ineligible',
      nodes: { a: {}, b: {} },
      given: [agent({ update: { MaxParallel: 1 } })],
      steps: [
        [agent({ update: { MaxParallel: 1 }, release: '2' }), 'stop agent[0] v0', 'place agent[0] v1 on a'],
        [setNode('a', { SchedulingEligibility: 'ineligible' })],
        [elapse(10), 'stop agent[0] v0', 'place agent[0] v1 on b'],
      ],
    },
    {
      name: 'a failed one is retried when its node changes, not in a loop',
      given: [agent()],
      steps: [[exit('agent[0] v0', 'failed')], [setNode('a', { Meta: { mended: 'yes' } }), 'place agent[0] v0 on a']],
    },
    {
      name: 'a sysbatch job runs once on each node',
      given: [run('scan', { type: 'sysbatch' })],
      steps: [[exit('scan[0] v0', 'complete')], [addNode('b'), 'place scan[0] v0 on b']],
    },
  ]));

describe('the records of a plan', () => {
  const planFor = (options: JobOptions) => {
    const world = worldAfter({ a: {} }, [run('web', { count: 3 })]);
    world.register(buildJob('web', options));
    return schedule(world.view('web'), world.occasion());
  };

  test.for([
    [{ count: 3 }, { Ignore: 3 }],
    [
      { count: 3, release: '2' },
      { DestructiveUpdate: 1, Ignore: 2 },
    ],
    [
      { count: 5, release: '2' },
      { Place: 2, Ignore: 3 },
    ],
    [{ count: 5 }, { Place: 2, InPlaceUpdate: 3 }],
    [{ count: 1 }, { Stop: 2, InPlaceUpdate: 1 }],
    [
      { count: 3, memoryMb: 999_999 },
      { DestructiveUpdate: 1, Ignore: 2 },
    ],
    [
      { count: 3, release: '2', update: { Canary: 2 } },
      { Canary: 2, Ignore: 3 },
    ],
  ] as const)('three allocations and %j count as Nomad counts them: %j', ([options, expected]) => {
    const counts = Object.entries(planFor(options).annotations.DesiredTGUpdates?.app ?? {});
    expect(Object.fromEntries(counts.filter(([, count]) => count > 0))).toEqual(expected);
  });

  test('a replacement is linked to what it replaces, and to its deployment', () => {
    const { created, changed, deployments } = planFor({ count: 3, release: '2' });
    expect(deployments).toMatchObject([{ JobVersion: 1, Status: 'running', TaskGroups: { app: { DesiredTotal: 3 } } }]);
    expect(created).toMatchObject([{ PreviousAllocation: changed[0]?.ID, DeploymentID: deployments[0]?.ID }]);
    expect(changed).toMatchObject([
      { NextAllocation: created[0]?.ID, DesiredDescription: 'alloc is being updated due to job update' },
    ]);
    expect(created[0]?.ID).toMatch(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
  });

  test('a job that is run again waits for its earlier allocation, if that is still stopping', () => {
    const world = worldAfter({ a: {} }, [web()]);
    const { ID } = find(world, 'web[0] v0');
    for (const action of [stop('web'), web()]) perform(world, action);
    expect(find(world, 'web[0] v2').PreviousAllocation).toBe(ID);
  });

  test('a plan that places nothing does not read the occupants', () => {
    const world = worldAfter({ a: {} }, [web({ count: 2 })]);
    web({ count: 1 })(world);
    const plan = schedule({ ...world.view('web'), occupants: () => expect.unreachable() }, world.occasion());
    expect(plan.changed).toHaveLength(2);
  });
});
