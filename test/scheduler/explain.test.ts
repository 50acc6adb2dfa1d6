import { expect, test } from 'vitest';
import { HOUR, SECOND } from '../../src/base/time.ts';
import { formatDrainForecast } from '../../src/render/nodes/drain-forecast.ts';
import { formatExplanation } from '../../src/render/scheduling/explanation.ts';
import { USUAL } from '../../src/render/scheduling/verdicts.ts';
import { suggestWith } from '../../src/render/text/shell.ts';
import { seededChance } from '../../src/scheduler/chance.ts';
import { forecastDrain } from '../../src/scheduler/explain/drain.ts';
import { explainJob } from '../../src/scheduler/explain/job.ts';
import { buildJob } from '../support/jobs.ts';
import {
  addNode,
  drain,
  elapse,
  exit,
  find,
  perform,
  run,
  setDeployment,
  setNode,
  stop,
  together,
  worldAfter,
} from './story.ts';

const clusterOf = (world, ids = [...world.versions.keys()]) => ({
  nodes: [...world.nodes.values()],
  jobs: ids.filter(world.job).map((id) => world.view(id)),
  bystanders: world.unended().filter(({ JobID }) => !ids.includes(JobID)),
  unjudged: [],
});

const explain = (world, id, options?) =>
  explainJob(clusterOf(world, [id]), options && buildJob(id, options), world.now);

const told = (world, id, options?) =>
  formatExplanation(explain(world, id, options), {
    now: world.now,
    detail: USUAL,
    suggest: suggestWith([]),
    canAddNodes: true,
  });

const IN_RACK_2 = [['${meta.rack}', '=', 'r2']];

test('nodes without Consul, as those of a real Nomad may be, are told of with the way out', () => {
  const listed = { group: { Services: [{ Name: 'site' }] } };
  expect(told(worldAfter({ a: {} }, []), 'web', listed)).toMatch(/No node has Consul.*\nSet provider = "nomad"/);
});

test('a node is told of with every check that it fails', () => {
  const world = worldAfter({ a: { Meta: { rack: 'r1' }, Datacenter: 'west', reservedPorts: '22' } }, [
    run('proxy', { ports: { http: 80 }, memoryMb: 9000 }),
  ]);
  const web = { ports: { http: 80, ssh: 22, free: 81 }, memoryMb: 2000, constraints: IN_RACK_2 };
  expect(told(world, 'web', { ...web, job: { Datacenters: ['east'] } })).toBe(`\
Job "web", if it were submitted as version 0

Group "app": 0 running of 1, 1 cannot be placed
  Unfit for web.app[0]: 1 of 1 node
    a
      - datacenter: wanted east, found west
      - \${meta.rack}: wanted r2, found r1
      - memory: wanted 2000 MiB, found 1000 MiB free
      - port "http": wanted 80 free, found it taken by proxy.app
      - port "ssh": wanted 22 free, found it reserved by the node`);
});

test('a thousand nodes read as a few kinds, the nearest to fitting first', () => {
  const nodes = Array.from({ length: 1000 }, (_, at) => [
    `n${at}`,
    { Meta: { rack: `r${at % 4}` }, memoryMb: 1000 + at },
  ]);
  const text = told(worldAfter(Object.fromEntries(nodes), []), 'web', { memoryMb: 5000, constraints: IN_RACK_2 });
  expect(text.split('\n').slice(3)).toEqual([
    '  Unfit for web.app[0]: 1000 of 1000 nodes',
    '    n2, n6, n10, n14 and 246 more',
    '      - memory: wanted 5000 MiB, found 1002 to 1998 MiB free',
    '    n0, n1, n3, n4 and 746 more',
    '      - ${meta.rack}: wanted r2, found r0 (on 250), r1 (on 250), r3 (on 250)',
    '      - memory: wanted 5000 MiB, found 1000 to 1999 MiB free',
    '',
    'No node has 5000 MiB of memory in all. Ask for less in group "app".',
  ]);
});

test('what does not fit is judged with its siblings placed, and an update without what it replaces', () => {
  const world = worldAfter({ a: {} }, [run('old', { memoryMb: 1000 })]);
  expect(explain(world, 'web', { count: 3, memoryMb: 4000 }).Groups).toMatchObject([
    { Placeable: 2, Unplaced: 1, JudgedFor: 'web.app[2]', Nodes: [{ Failed: [{ Actual: '1000 MiB free' }] }] },
  ]);
  expect(explain(world, 'old', { memoryMb: 20_000 }).Groups[0].Nodes[0].Failed).toMatchObject([
    { Actual: '10000 MiB free' },
  ]);
  expect(explain(world, 'old', { memoryMb: 1000 }).IsSubmitted).toBe(true);
});

test('the best score is that of the node that placement then takes', () => {
  const world = worldAfter({ a: {}, b: { memoryMb: 500 }, c: { memoryMb: 2000 } }, []);
  const { Nodes } = explain(world, 'web', {}).Groups[0];
  perform(world, run('web'));
  expect(Nodes.map(({ NodeName }) => NodeName)).toEqual(['b', 'c', 'a']);
  expect(Nodes[0].Score).toBe(find(world, 'web[0] v0').Metrics.ScoreMetaData[0].NormScore);
});

test("a system job's own allocation does not count against its node", () => {
  const world = worldAfter({ a: {}, b: {} }, [run('agent', { type: 'system', ports: { stats: 9100 } })]);
  expect(explain(world, 'agent').Groups[0].Nodes).toMatchObject([
    { NodeName: 'a', Failed: [] },
    { NodeName: 'b', Failed: [{ Actual: 'it taken by agent.app' }] },
  ]);
});

const CANARY = { update: { Canary: 1 } };
const retries = (Attempts) => ({ group: { ReschedulePolicy: { Attempts, Interval: HOUR, Unlimited: false } } });
const pendingAt =
  (...events) =>
  (world) => {
    const TaskStates = { main: { State: 'pending', Events: events.map((event) => ({ Time: world.now, ...event })) } };
    world.changeAllocation({ ...find(world, 'web[0] v0'), ClientStatus: 'pending', TaskStates });
  };
const fail = exit('web[0] v0', 'failed');

test.each([
  [
    /waits for their promotion.*1 running of 1, 1 more as canary.*job promote web$/s,
    run('web', CANARY),
    run('web', { ...CANARY, release: '2' }),
    elapse(60),
  ],
  [/is paused.*deployment resume web\n/s, run('web'), run('web', { release: '2' }), setDeployment('web', 'paused')],
  [/deployment has failed.*not replaced while/s, run('web'), run('web', { release: 'broken' }), elapse(700)],
  [
    /0 running of 1\n.*A drain stopped it/s,
    run('web', { type: 'batch' }),
    drain('a', { deadlineSeconds: -1 }),
    elapse(1),
  ],
  [/It is stopped/, run('web'), stop('web')],
  [/reschedule delay, and is replaced in 30s/, run('web'), fail],
  [/used up its 1 reschedule attempt in 1h.*-force-reschedule web$/s, run('web', retries(1)), fail, elapse(60), fail],
  [/allows no replacement/, run('web', retries(0)), fail],
  [/Waiting for allocation \w{8} to stop/, run('web'), run('web', { release: '2' })],
  [
    /"main" has waited 0s at: Downloading image/,
    run('web'),
    pendingAt({ Type: 'Driver', DisplayMessage: 'Downloading image' }),
  ],
  [
    /starts again in 9s/,
    run('web'),
    pendingAt({ Type: 'Restarting', StartDelay: 9.5 * SECOND }, { Type: 'Alloc Unhealthy' }),
  ],
  [
    /node is disconnected.*is replaced in \d+s.*lost in 1h/s,
    run('web', { group: { Disconnect: { LostAfter: HOUR } } }),
    setNode('a', { Status: 'disconnected' }),
  ],
  [
    /node is disconnected.*not replaced yet.*lost in 1h/s,
    run('web', { group: { Disconnect: { LostAfter: HOUR, Replace: false } } }),
    setNode('a', { Status: 'disconnected' }),
  ],
  [/starts again in 15s/, run('web'), pendingAt({ Type: 'Restarting', StartDelay: 15.5 * SECOND })],
])('a job that is held says %s', (expected, first, ...actions) => {
  const world = worldAfter({ a: {} }, [first]);
  for (const action of actions) perform(world, action);
  expect(told(world, 'web')).toMatch(expected);
});

const forecast = (world, ids, Deadline = HOUR) =>
  forecastDrain(clusterOf(world), new Set(ids), { Deadline, IgnoreSystemJobs: false }, world.now);

function crowdedWorld() {
  const jobs = [run('web', { count: 2 }), run('db', { count: 2, memoryMb: 3000 }), run('logs', { type: 'system' })];
  const world = worldAfter({ a: {} }, jobs);
  perform(
    world,
    together(addNode('b', { memoryMb: 1000 }), (each) => each.settle(), elapse(60)),
  );
  return world;
}

test('a dry run gives the order, the new places, and why the rest is stranded', () => {
  const world = crowdedWorld();
  const spec = { Deadline: HOUR, IgnoreSystemJobs: false };
  expect(formatDrainForecast(forecast(world, ['a']), [world.nodes.get('a')], spec)).toBe(`\
A drain of a (a)
Step  After  Allocation   What happens
1     0s     db.app[0]    stops, with nowhere to go
1     0s     web.app[0]   moves to b
2     10s    web.app[1]   moves to b
3     1h     db.app[1]    stops at the deadline, with nowhere to go
3     1h     logs.app[0]  stops at the deadline, and is not replaced

No place for db.app
  b
    - memory: wanted 3000 MiB, found 700 MiB free

5 allocations: 2 to move, 1 to end, 2 stranded.
The drain lasts until its deadline of 1h0m0s. What is stranded stays down until
a node takes it.`);
});

test('without a deadline, a drain that cannot move its work never ends', () => {
  const { Steps, CompleteAfter } = forecast(crowdedWorld(), ['a'], 0);
  expect(CompleteAfter).toBeNull();
  expect(Steps.filter(({ JobID }) => JobID === 'db').map(({ Fate }) => Fate)).toEqual(['stranded', 'blocked']);
});

test('over random clusters, what a dry run foretells is what the drain then does', () => {
  const fates = new Set();
  for (let seed = 0; seed < 15; seed++) {
    const { below } = seededChance(`drain ${seed}`);
    const nodes = Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, { memoryMb: 2000 + 1000 * below(4) }]));
    // Equal jobs that compete for the last room are served in no fixed order, so only one is large.
    const large = { count: 1 + below(5), memoryMb: 1500, group: { Migrate: { MaxParallel: 1 + below(2) } } };
    const world = worldAfter(nodes, [run('large', large), run('small', { count: 1 + below(4), memoryMb: 10 })]);
    const drained = ['a', 'b', 'c'].slice(0, 1 + below(3));
    const { Steps } = forecast(world, drained);
    perform(world, together(...drained.map((id) => drain(id))));
    perform(world, elapse(4000));
    const done = Steps.map(({ ID }) => (world.allocations.get(ID).NextAllocation ? 'moves' : 'stranded'));
    expect(
      Steps.map(({ Fate }) => Fate),
      `seed ${seed}`,
    ).toEqual(done);
    for (const fate of done) fates.add(fate);
  }
  expect(fates.size).toBe(2);
});

test.each([
  [{ Status: 'down' }, 'nomadish node start n1'],
  [{ SchedulingEligibility: 'ineligible' }, 'nomadish node eligibility -enable n1'],
])('a node that would fit but for %o is offered before a new one', (standing, command) => {
  const world = worldAfter({ n1: {} }, [setNode('n1', standing)]);
  expect(told(world, 'web', {})).toContain(`${command}\nMake room with`);
  expect(told(world, 'web', { memoryMb: 9_000_000 })).not.toContain(command);
});

test('another node is offered to a job that finds the nodes full, but not to one that is too large for them', () => {
  const world = worldAfter({ n1: { memoryMb: 512 } }, [run('db', { memoryMb: 400 })]);
  expect(told(world, 'web', { memoryMb: 512 })).toContain('Make room with');
  const advice = told(world, 'web', { memoryMb: 513 });
  expect(advice).toContain('No node has 513 MiB of memory in all. Ask for less');
  expect(advice).not.toContain('node add');
});

test('nodes that are closed for different reasons are told apart', () => {
  const closing = [setNode('a', { Status: 'down' }), setNode('b', { SchedulingEligibility: 'ineligible' })];
  expect(told(worldAfter({ a: {}, b: {} }, closing), 'web', {})).toMatch(/ a\n.*found down\n +b\n.*found ineligible\n/);
});

test('a plain node is not offered to a job that would turn it down', () => {
  const world = worldAfter({ a: {}, b: {} }, [setNode('a', { Meta: { rack: 'r1' } })]);
  const large = { count: 3, memoryMb: 9000 };
  expect(told(world, 'web', large)).toContain('node add');
  expect(told(world, 'web', { ...large, constraints: [['${meta.rack}', '=', 'r1']] })).not.toContain('node add');
});
