// Each drain is first asked of `node drain -dry-run` and then carried out by Nomad, and the two must agree.

import { afterEach, beforeAll, expect, test } from 'vitest';
import { route } from '../../src/client/api/api.ts';
import { runCli } from '../support/cli.ts';
import { useNomad } from './support/nomad-cluster.ts';

const NODES = {
  node1: { datacenter: 'dc1', pool: 'default', rack: 'a', volumes: ['common', 'own'] },
  node2: { datacenter: 'dc1', pool: 'edge', rack: 'a', volumes: [] },
  node3: { datacenter: 'dc2', pool: 'edge', rack: 'b', volumes: ['common'] },
};
const EVERYWHERE = { namespace: '*' };

const nomad = useNomad({
  clients: 3,
  config(name) {
    // With more workers, jobs that want the same room might race for it.
    if (name === 'server') return 'server { num_schedulers = 1 }';
    const { datacenter, pool, rack, volumes } = NODES[name];
    return `datacenter = "${datacenter}"
      client {
        node_pool       = "${pool}"
        memory_total_mb = 1000
        meta { rack = "${rack}" }
        host_network "single" { cidr = "127.0.0.1/32" }
        ${volumes.map((volume) => `host_volume "${volume}" { path = "${nomad.folder}" }`).join('\n')}
      }`;
  },
});

interface Work {
  /** The nodes that are open when it is submitted. */
  on?: string[];
  count?: number;
  memory?: number;
  job?: object;
  group?: object;
  /** What becomes of its allocations, in the order of the alphabet. */
  fates: string;
}

interface Drain {
  args: string;
  preempts?: boolean;
  work: Record<string, Work>;
}

const system = { Type: 'system' };
const batch = { Type: 'batch' };
const needing = (LTarget: string, RTarget: string) => ({ Constraints: [{ LTarget, Operand: '=', RTarget }] });
const apart = { Constraints: [{ Operand: 'distinct_hosts', RTarget: 'true' }] };
/** Loopback may have two addresses, and a port can be taken once on each. */
const port = (Value: number) => ({ Networks: [{ ReservedPorts: [{ Label: 'http', Value, HostNetwork: 'single' }] }] });
const volume = (Source: string) => ({ Volumes: { data: { Name: 'data', Type: 'host', Source } } });
const ALL = Object.keys(NODES);

const drains: Record<string, Drain> = {
  'each rule of placement, in two namespaces': {
    args: 'node1',
    work: {
      fits: { count: 2, fates: 'moves moves' },
      'team/fits': { fates: 'moves' },
      rack: { job: needing('${meta.rack}', 'a'), fates: 'moves' },
      'team/pinned': { job: needing('${node.unique.name}', 'node1'), fates: 'stranded' },
      'two-apart': { on: ['node1', 'node2'], count: 2, job: apart, fates: 'moves' },
      'three-apart': { on: ALL, count: 3, job: apart, fates: 'stranded' },
      'free-port': { group: port(8001), fates: 'moves' },
      'taken-port': { on: ALL, count: 3, group: port(8002), fates: 'stranded' },
      pool: { job: { NodePool: 'default' }, fates: 'stranded' },
      datacenter: { job: { Datacenters: ['dc1'] }, fates: 'moves' },
      'common-volume': { group: volume('common'), fates: 'moves' },
      'own-volume': { group: volume('own'), fates: 'stranded' },
      agent: { job: { ...system, NodePool: 'default' }, fates: 'stops' },
    },
  },
  'a service that fits in part, and batch work, at a deadline': {
    args: '-deadline 2s -ignore-system node1',
    work: {
      ballast: { on: ['node2', 'node3'], count: 2, memory: 600, fates: '' },
      part: { count: 3, memory: 300, fates: 'moves moves stranded' },
      report: { job: batch, fates: 'stops' },
      sweep: { job: { Type: 'sysbatch', NodePool: 'default' }, fates: 'stops' },
      agent: { job: { ...system, NodePool: 'default' }, fates: 'stays' },
    },
  },
  'a service that does not fit, with no deadline': {
    args: '-no-deadline node1',
    work: {
      ballast: { on: ['node2', 'node3'], count: 2, memory: 700, fates: '' },
      large: { count: 2, memory: 400, fates: 'stays stranded' },
      report: { job: batch, fates: 'stays' },
      agent: { job: { ...system, NodePool: 'default' }, fates: 'stays' },
    },
  },
  'two nodes at once, by force': {
    args: '-force node1 node2',
    work: {
      wide: { on: ['node1', 'node2'], count: 2, memory: 600, fates: 'moves stranded' },
      datacenter: { job: { Datacenters: ['dc1'] }, fates: 'stranded' },
      pool: { on: ['node2'], job: { NodePool: 'edge' }, fates: 'moves' },
      report: { job: batch, fates: 'stops' },
      agent: { on: ALL, job: { ...system, Datacenters: ['dc1'] }, fates: 'stops stops' },
    },
  },
  'the higher priority takes the only room': {
    args: 'node1',
    work: {
      ballast: { on: ['node2', 'node3'], count: 2, memory: 550, fates: '' },
      'a-low': { memory: 400, job: { Priority: 20, Datacenters: ['dc1'] }, fates: 'stranded' },
      'b-high': { memory: 400, job: { Priority: 80, Datacenters: ['dc1'] }, fates: 'moves' },
    },
  },
  'preemption makes room, but not among near equals': {
    args: 'node1',
    preempts: true,
    work: {
      low: { on: ['node2'], memory: 900, job: { Priority: 20, Datacenters: ['dc1'] }, fates: 'evicted' },
      near: { on: ['node3'], memory: 900, job: { Priority: 75 }, fates: '' },
      high: { memory: 600, job: { Priority: 80, Datacenters: ['dc1'] }, fates: 'moves' },
      other: { memory: 300, job: { Priority: 80 }, group: volume('common'), fates: 'stranded' },
    },
  },
};

let idler: object = { Driver: 'raw_exec', Config: { command: '/bin/sleep', args: ['600'] } };
const nodeIds: Record<string, string> = {};

beforeAll(async () => {
  const nodes = await nomad.api.get('/v1/nodes');
  for (const { Name, ID } of nodes) nodeIds[Name] = ID;
  // Some builds have this driver, which saves a process for each task.
  if (nodes.every(({ Drivers }) => Drivers.mock_driver?.Healthy))
    idler = { Driver: 'mock_driver', Config: { run_for: '10m' } };
  await nomad.api.put('/v1/namespace/team', { Name: 'team' });
});

afterEach(async () => {
  for (const { ID, Namespace } of await nomad.api.get('/v1/jobs', EVERYWHERE))
    await nomad.api.delete(route`/v1/job/${ID}`, { namespace: Namespace, purge: true });
  for (const id of Object.values(nodeIds)) await nomad.api.put(`/v1/node/${id}/drain`, { DrainSpec: null });
  await expect.poll(async () => (await allocations()).filter(isUnended)).toEqual([]);
});

const allocations = () => nomad.api.get('/v1/allocations', { ...EVERYWHERE, task_states: false });
const isUnended = ({ ClientStatus }) => ClientStatus === 'running' || ClientStatus === 'pending';
const nameOf = ({ Namespace, JobID }) => (Namespace === 'default' ? JobID : `${Namespace}/${JobID}`);
const scheduled = () =>
  expect.poll(() => nomad.api.get('/v1/evaluations', { ...EVERYWHERE, status: 'pending' })).toEqual([]);

async function openOnly(names: string[]) {
  for (const [name, id] of Object.entries(nodeIds))
    await nomad.api.put(`/v1/node/${id}/eligibility`, {
      Eligibility: names.includes(name) ? 'eligible' : 'ineligible',
    });
}

function jobOf(name: string, { count = 1, memory = 10, job, group }: Work) {
  const [ID, Namespace = 'default'] = name.split('/').reverse();
  const task = {
    Name: 'main',
    ...idler,
    Resources: { CPU: 10, MemoryMB: memory },
    LogConfig: { Disabled: true },
  };
  const quick = !(job && 'Type' in job) && { Update: { MaxParallel: 0 }, Migrate: { MinHealthyTime: 1e6 } };
  const TaskGroups = [{ Name: 'main', Count: count, Tasks: [task], ...quick, ...group }];
  return { ID, Namespace, NodePool: 'all', TaskGroups, ...job };
}

/** Gives the allocations, once all of them run and are known to be well. */
async function arrange(work: Drain['work']) {
  for (const [name, each] of Object.entries(work)) {
    await openOnly(each.on ?? ['node1']);
    await nomad.api.put('/v1/jobs', { Job: jobOf(name, each) });
    await scheduled();
  }
  await openOnly(ALL);
  await scheduled();
  const isReady = ({ ClientStatus, JobType, DeploymentStatus }) =>
    ClientStatus === 'running' && (JobType !== 'service' || DeploymentStatus?.Healthy);
  await expect.poll(async () => (await allocations()).filter((each) => isUnended(each) && !isReady(each))).toEqual([]);
  return (await allocations()).filter(isUnended);
}

function byJob(fates: [job: string, fate: string][]) {
  const jobs: Record<string, string[]> = {};
  for (const [job, fate] of fates) jobs[job] = [...(jobs[job] ?? []), fate].sort();
  return Object.fromEntries(Object.entries(jobs).map(([job, own]) => [job, own.join(' ')]));
}

/** From outside, work that the drain waits for looks like work that it leaves alone. */
function foretold({ Steps, Evicted }, before) {
  const seen = ({ Fate, Step }) => (Step === null ? 'stays' : Fate === 'finishes' ? 'stops' : Fate);
  return byJob([
    ...Steps.map((step) => [nameOf(step), seen(step)]),
    ...Evicted.map(({ ID }) => [nameOf(before.find((each) => each.ID === ID)), 'evicted']),
  ]);
}

async function happened(before, drained: string[]) {
  const now = await allocations();
  const waiting = (await nomad.api.get('/v1/evaluations', { ...EVERYWHERE, status: 'blocked' })).map(nameOf);
  function fateOf(each): string {
    if (each.DesiredStatus === 'evict') return 'evicted';
    if (each.DesiredStatus === 'run' && isUnended(each)) return 'stays';
    const next = now.find(({ ID }) => ID === each.NextAllocation);
    if (isUnended(each) || (next && next.ClientStatus !== 'running')) return 'under way';
    return next ? 'moves' : waiting.includes(nameOf(each)) ? 'stranded' : 'stops';
  }
  const concerned = now
    .filter(({ ID }) => before.some((each) => each.ID === ID))
    .filter((each) => drained.includes(each.NodeName) || fateOf(each) !== 'stays');
  return byJob(concerned.map((each) => [nameOf(each), fateOf(each)]));
}

test.each(Object.entries(drains))('%s', async (_, { args, preempts = false, work }) => {
  const words = args.split(' ');
  const drained = words.filter((word) => word in NODES);
  const PreemptionConfig = { ServiceSchedulerEnabled: preempts };
  await nomad.api.put('/v1/operator/scheduler/configuration', { SchedulerAlgorithm: 'binpack', PreemptionConfig });
  const before = await arrange(work);
  const expected = Object.fromEntries(
    Object.entries(work).flatMap(([name, { fates }]) => (fates ? [[name, fates]] : [])),
  );

  const dryRun = await runCli(['node', 'drain', '-dry-run', '-json', ...words], nomad);
  expect(dryRun).toMatchObject({ code: 0, stderr: '' });
  const forecast = JSON.parse(dryRun.stdout);
  expect.soft(foretold(forecast, before), 'the forecast').toEqual(expected);

  expect(await runCli(['node', 'drain', '-enable', '-detach', '-yes', ...words], nomad)).toMatchObject({ code: 0 });
  const outcome = async () => ({
    fates: await happened(before, drained),
    isOver: (await nomad.api.get('/v1/nodes')).every(({ Drain }) => !Drain),
  });
  const settled = { fates: expected, isOver: forecast.CompleteAfter !== null };
  await expect.poll(outcome, { interval: 100 }).toEqual(settled);
  await scheduled();
  expect(await outcome()).toEqual(settled);
});
