// All that can befall a simulated cluster. To add a feature, add a row.

import { setImmediate as nextTurn } from 'node:timers/promises';
import { mapValues } from '../../src/base/collections.ts';
import { SECOND } from '../../src/base/time.ts';
import { DEFAULT_SCHEDULER_CONFIG } from '../../src/model/scheduling/scheduler-config.ts';
import { evaluateJob, stopAllocation } from '../../src/server/allocations/steering.ts';
import { collectGarbage } from '../../src/server/collection.ts';
import {
  failDeployment,
  pauseDeployment,
  promoteDeployment,
  resumeDeployment,
} from '../../src/server/deployments/steering.ts';
import { revertJob } from '../../src/server/jobs/history.ts';
import { stopJob } from '../../src/server/jobs/jobs.ts';
import { scaleJob } from '../../src/server/jobs/scaling.ts';
import { cancelDrain, startDrain } from '../../src/server/nodes/drains.ts';
import { setEligibility } from '../../src/server/nodes/nodes.ts';
import { putSchedulerConfig } from '../../src/server/scheduling/config.ts';
import { keyOf } from '../support/server-rig.ts';
import { drawTraits, drawVolume, NODES } from './workloads.ts';
import type { World } from './world.ts';

export interface Action {
  readonly weight: number;
  readonly needsStorage?: boolean;
  /** Draws the details, which are printed with a failure. Undefined if the action does not apply now. */
  readonly draw: (world: World) => unknown[] | undefined;
  /** What it hands to `world.request` is not waited for, and so may meet the next action half done. */
  readonly perform: (world: World, ...details) => unknown;
}

const oneOf = (world: World, choices: readonly unknown[], ...more: unknown[]) =>
  choices.length > 0 ? [world.dice.pick(choices), ...more] : undefined;

const anyJob = (world: World, ...more: unknown[]) =>
  oneOf(
    world,
    world.state.jobs.find().map(({ ID }) => ID),
    ...more,
  );

const anyNode = (world: World, isWanted: (node) => boolean, ...more: unknown[]) =>
  oneOf(
    world,
    world.state.nodes.find().flatMap((node) => (isWanted(node) ? node.ID : [])),
    ...more,
  );

const STEERING = { promote: promoteDeployment, pause: pauseDeployment, resume: resumeDeployment, fail: failDeployment };

export const ACTIONS: Record<string, Action> = {
  wait: {
    weight: 22,
    draw: (world) => oneOf(world, [1, 2, 4, 7, 12, 12, 30, 70]),
    perform: (world, seconds) => world.rig.wait(`${seconds}s`),
  },
  submit: {
    weight: 18,
    draw(world) {
      const id = world.dice.pick(['web', 'web', 'web', 'web', 'api', 'sum', 'logs', 'logs', 'scan']);
      const isNew = !world.traits.has(id);
      return [id, { ...drawTraits(world.dice, isNew), ...(world.storage && drawVolume(world.dice, id, isNew)) }];
    },
    perform: (world, id, traits) => world.submit(id, traits),
  },
  stop: {
    weight: 2,
    draw: (world) => anyJob(world, { purge: world.dice.oneIn(2) }),
    perform: (world, id, options) => world.request(stopJob(world.server, keyOf(id), options)),
  },
  scale: {
    weight: 3,
    draw: (world) => anyJob(world, world.dice.below(5)),
    perform: (world, id, count) => world.request(scaleJob(world.server, keyOf(id), { group: 'app', count })),
  },
  revert: {
    weight: 1,
    draw: (world) => anyJob(world, world.dice.below(3)),
    perform: (world, id, version) => world.request(revertJob(world.server, keyOf(id), { version })),
  },
  forceReschedule: {
    weight: 1,
    draw: (world) => anyJob(world),
    perform: (world, id) => world.request(evaluateJob(world.server, keyOf(id), { forceReschedule: true })),
  },
  stopAllocation: {
    weight: 2,
    // A system job's stays away until the job is evaluated by hand, which is no fault.
    draw: (world) =>
      oneOf(
        world,
        [...world.running()].flatMap(([label, { Job }]) => (Job.Type === 'system' ? [] : label)),
      ),
    perform: (world, label) => world.request(stopAllocation(world.server, world.running().get(label).ID)),
  },
  configure: {
    weight: 2,
    draw: (world) => oneOf(world, ['binpack', 'spread'], { preempts: !world.dice.oneIn(3) }),
    perform(world, SchedulerAlgorithm, { preempts }) {
      const PreemptionConfig = mapValues(DEFAULT_SCHEDULER_CONFIG.PreemptionConfig, () => preempts);
      const config = { ...DEFAULT_SCHEDULER_CONFIG, SchedulerAlgorithm, PreemptionConfig };
      world.request(putSchedulerConfig(world.server, config));
    },
  },
  steer: {
    weight: 4,
    draw: (world) =>
      oneOf(
        world,
        world.state.deployments.find({ active: true }).map(({ JobID }) => JobID),
        world.dice.pick(['promote', ...Object.keys(STEERING)]),
      ),
    perform: (world, id, verb) => world.request(STEERING[verb](world.server, world.rig.deployment(id).ID)),
  },
  crash: {
    weight: 6,
    draw: (world) => oneOf(world, [...world.running().keys()]),
    perform(world, label) {
      const allocation = world.running().get(label);
      world.nodes.get(allocation.NodeID).crash(allocation);
    },
  },
  drain: {
    weight: 6,
    draw: (world) =>
      anyNode(
        world,
        ({ ID }) => world.nodes.get(ID).running.length > 0,
        world.dice.pick([-1, 0, 40, 3600]),
        world.dice.oneIn(4),
      ),
    perform: (world, id, seconds, IgnoreSystemJobs) =>
      world.request(startDrain(world.server, id, { Deadline: seconds * SECOND, IgnoreSystemJobs })),
  },
  reopen: {
    weight: 5,
    draw: (world) => anyNode(world, (node) => node.SchedulingEligibility === 'ineligible'),
    perform: (world, id) => world.request(cancelDrain(world.server, id, { markEligible: true })),
  },
  markIneligible: {
    weight: 1,
    draw: (world) => anyNode(world, (node) => node.SchedulingEligibility === 'eligible'),
    perform: (world, id) => world.request(setEligibility(world.server, id, 'ineligible')),
  },
  loseNode: {
    weight: 3,
    draw: (world) => oneOf(world, [...world.rig.nodes.keys()]),
    perform(world, id) {
      world.nodes.get(id).disconnect();
      return world.rig.stopNode(id);
    },
  },
  returnNode: {
    weight: 6,
    draw: (world) =>
      oneOf(
        world,
        Object.keys(NODES).filter((id) => !world.rig.nodes.has(id)),
      ),
    async perform(world, id) {
      await world.rig.startNode(id);
      await world.storage?.report();
    },
  },
  togglePlugin: {
    weight: 4,
    needsStorage: true,
    draw: (world) => oneOf(world, [...world.rig.nodes.keys()]),
    perform(world, id) {
      if (!world.storage.ailing.delete(id)) world.storage.ailing.add(id);
      world.request(world.storage.report());
    },
  },
  killAgent: {
    weight: 3,
    draw: (world) => oneOf(world, [0, 1, 2, 3, 5]),
    async perform(world, commitsBefore) {
      for (let turn = 0; turn < commitsBefore; turn++) await nextTurn();
      world.rig.store.isFailing = true;
      await world.rig.restart();
    },
  },
  fillDisk: {
    weight: 1,
    draw: (world) => oneOf(world, [1, 8]),
    async perform({ rig }, seconds) {
      rig.store.isFailing = true;
      await rig.wait(`${seconds}s`);
      rig.store.isFailing = false;
      await rig.wait('1s');
    },
  },
  collectGarbage: {
    weight: 3,
    draw: (world) => oneOf(world, [0, 0, 30]),
    perform(world, seconds) {
      const kinds = ['jobs', 'evaluations', 'batchEvaluations', 'deployments', 'nodes'];
      world.request(collectGarbage(world.server, Object.fromEntries(kinds.map((kind) => [kind, seconds * SECOND]))));
    },
  },
};
