import { expect, test } from 'vitest';
import { mapValues, sumBy } from '../../src/base/collections.ts';
import { SECOND, toTimestamp } from '../../src/base/time.ts';
import { capacityHeldBy, coresHeldBy, portsHeldBy } from '../../src/model/allocations/allocated-resources.ts';
import type { Allocation } from '../../src/model/allocations/allocation.ts';
import type { DeploymentStatus } from '../../src/model/jobs/deployment.ts';
import { capacityOf, type Node } from '../../src/model/nodes/node.ts';
import { advanceDeployment } from '../../src/scheduler/deployment-progress.ts';
import { advanceDrains } from '../../src/scheduler/drain.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { buildJob, type JobOptions } from '../support/jobs.ts';
import { buildNode, type NodeOptions } from '../support/nodes.ts';
import { label, type Observer, World } from './world.ts';

export type Action = (world: World) => void;

export interface Story {
  name: string;
  /** By default, one node: `a`. */
  nodes?: Record<string, NodeOptions>;
  /** Each is done, and given time to roll out, before the story starts. */
  given?: Action[];
  /** What is done, and then every change that follows from it. */
  steps: [when: Action, ...expected: string[]][];
}

export function tell(stories: Story[]) {
  for (const { name, nodes = { a: {} }, given = [], steps } of stories) {
    test(name, () => {
      const world = worldAfter(nodes, given);
      const told = steps.map(([action]) => {
        world.log = [];
        perform(world, action);
        return world.log;
      });
      expect(told).toEqual(steps.map(([, ...expected]) => expected));
    });
  }
}

export function worldAfter(nodes: Record<string, NodeOptions>, actions: Action[]) {
  const built = Object.entries(nodes).map(([name, options]) => buildNode(name, options));
  const world = new World(built, invariants);
  for (const action of actions) for (const each of [action, elapse(60)]) perform(world, each);
  return world;
}

export function perform(world: World, action: Action) {
  action(world);
  world.settle();
}

const duplicatesIn = (keys: string[]) => keys.filter((key, at) => keys.indexOf(key) !== at);

/** What must hold after every call, in every story. */
const invariants: Observer = {
  planned(plan, view, world) {
    const live = world.live();
    for (const node of world.nodes.values()) {
      const held = live
        .filter(({ NodeID }) => NodeID === node.ID)
        .map((each) => capacityHeldBy(each.AllocatedResources));
      for (const key of ['cpuMhz', 'memoryMb', 'diskMb'] as const) {
        if (sumBy(held, (each) => each[key]) > capacityOf(node)[key]) throw new Error(`${node.ID} is out of ${key}`);
      }
    }
    const ports = live.flatMap((each) => portsHeldBy(each.AllocatedResources)).filter((each) => !each.IgnoreCollision);
    expect(duplicatesIn(ports.map(({ HostIP, Value }) => `${HostIP}:${Value}`)), 'ports').toEqual([]);
    const cores = live.flatMap((each) => coresHeldBy(each.AllocatedResources).map((core) => `${each.NodeID}/${core}`));
    expect(duplicatesIn(cores), 'cores').toEqual([]);
    for (const { ID, PreemptedAllocations = [], Job } of plan.created) {
      for (const victim of PreemptedAllocations.map((id) => world.allocations.get(id))) {
        expect(victim).toMatchObject({ DesiredStatus: 'evict', PreemptedByAllocation: ID });
        expect(victim?.Job.Priority).toBeLessThanOrEqual(Job.Priority - 10);
      }
    }
    const own = live.filter(({ JobID }) => JobID === view.job?.ID);
    const slotOf = (each: Allocation) =>
      each.Name + (each.Job.Type.startsWith('sys') ? each.NodeID : Boolean(each.DeploymentStatus?.Canary));
    expect(duplicatesIn(own.map(slotOf)), 'names').toEqual([]);
    expect(duplicatesIn([...plan.created, ...plan.changed].map(({ ID }) => ID)), 'records').toEqual([]);

    const jobId = view.job?.ID ?? view.allocations[0]?.JobID ?? '';
    const { created, changed, deployments, followUps } = schedule(world.view(jobId), world.occasion());
    expect([...[...created, ...changed].map(label), ...deployments, ...followUps], 'a second plan').toEqual([]);
  },

  deploymentAdvanced(deployment, world) {
    const again = advanceDeployment(world.deploymentView(deployment), world.now);
    expect(again.deployment).toBe(deployment);
    expect([again.allocations, again.needsEvaluation, again.revertTo]).toEqual([[], false, undefined]);
  },

  drainsAdvanced(world) {
    const { migrate, completed, judged } = advanceDrains(world.drainView(), world.now);
    expect([...migrate, ...completed, ...judged], 'a second drain step').toEqual([]);
  },
};

export const run =
  (id: string, options?: JobOptions): Action =>
  (world) =>
    world.register(buildJob(id, options));

export const letAllPreempt: Action = (world) => {
  world.config = { ...world.config, PreemptionConfig: mapValues(world.config.PreemptionConfig, () => true) };
};

export const stop =
  (id: string): Action =>
  (world) => {
    const job = world.job(id);
    if (job) world.register({ ...job, Stop: true });
  };

export const purge =
  (id: string): Action =>
  (world) =>
    world.purge(id);

export const together =
  (...actions: Action[]): Action =>
  (world) => {
    for (const action of actions) action(world);
  };

/** Time passes while the nodes do as they are told. */
export const elapse =
  (seconds: number): Action =>
  (world) => {
    world.obey();
    world.wait(seconds, () => world.obey());
  };

/** Time passes while the nodes do nothing. */
export const stall =
  (seconds: number): Action =>
  (world) =>
    world.wait(seconds);

export function find(world: World, wanted: string) {
  const found = world.live().find((each) => label(each) === wanted);
  if (!found) throw new Error(`${wanted} is not live`);
  return found;
}

export const exit =
  (wanted: string, status: 'complete' | 'failed'): Action =>
  (world) =>
    world.report(find(world, wanted), status);

export const setNode =
  (id: string, fields: Partial<Node>): Action =>
  (world) => {
    const node = world.nodes.get(id);
    if (node) world.changeNode({ ...node, ...fields });
  };

export const addNode =
  (name: string, options?: NodeOptions): Action =>
  (world) =>
    world.changeNode(buildNode(name, options));

export const drain =
  (id: string, { deadlineSeconds = 3600, IgnoreSystemJobs = false } = {}): Action =>
  (world) => {
    const Deadline = deadlineSeconds * SECOND;
    const ForceDeadline = Deadline > 0 ? toTimestamp(world.now + Deadline) : null;
    const DrainStrategy = { Deadline, IgnoreSystemJobs, StartedAt: toTimestamp(world.now), ForceDeadline };
    setNode(id, { Drain: true, DrainStrategy, SchedulingEligibility: 'ineligible' })(world);
  };

export const reopen = (id: string) =>
  setNode(id, { Status: 'ready', Drain: false, DrainStrategy: null, SchedulingEligibility: 'eligible' });

export const setDeployment =
  (jobId: string, Status: DeploymentStatus): Action =>
  (world) => {
    const { deployment, job } = world.view(jobId);
    if (!deployment || !job) throw new Error(`${jobId} has no deployment`);
    world.deployments.set(deployment.ID, { ...deployment, Status });
    world.register(job);
  };
