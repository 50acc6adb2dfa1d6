// The nodes and jobs of a simulation. They are small and few, so that they get in each other's way.

import { SECOND } from '../../src/base/time.ts';
import type { JobOptions } from '../support/jobs.ts';
import type { NodeOptions } from '../support/nodes.ts';
import type { Dice } from './dice.ts';

const SMALL: NodeOptions = { dynamicPorts: [9000, 9011], cores: [0, 1, 2] };

export const NODES: Record<string, NodeOptions> = {
  a: { memoryMb: 700, ...SMALL, Meta: { rack: 'r1' } },
  b: { memoryMb: 1000, ...SMALL, Meta: { rack: 'r1' } },
  c: { memoryMb: 600, ...SMALL, Meta: { rack: 'r2' }, address: '127.0.0.2' },
};

const JOB_TYPES = { web: 'service', api: 'service', sum: 'batch', logs: 'system', scan: 'sysbatch' } as const;
/** Each may preempt those below it. */
const PRIORITIES = { logs: 80, api: 60, scan: 50, web: 50, sum: 30 };

export type JobId = keyof typeof JOB_TYPES;

/**
 * What a job may differ in. Each is drawn for a new job, and one or two again for an update.
 * A release that is `broken` crashes, and one that is `unwell` fails its check.
 */
const TRAITS = {
  count: [0, 1, 2, 2, 3, 3, 4],
  release: ['1', '2', '3', '4', 'broken', 'unwell'],
  isChecked: [true, false],
  tag: ['x', 'y'],
  memoryMb: [100, 100, 300],
  cores: [0, 0, 0, 0, 1],
  spreads: [false, false, true],
  port: ['none', 'dynamic', 'dynamic', 'static'],
  where: ['anywhere', 'anywhere', 'anywhere', 'apart', 'r1'],
  groups: [1, 1, 1, 2],
  maxParallel: [0, 1, 1, 2],
  canaries: [0, 0, 1, 3],
  autoPromote: [true, true, false],
  autoRevert: [true, false],
  migrateParallel: [1, 1, 2],
  attempts: ['unlimited', 'unlimited', 0, 2],
  whenSilent: ['lose', 'lose', 'lose', 'replace', 'keep_replacement', 'await', 'stop'],
} as const;

export const MOST_IN_A_GROUP = 4;

const SOLE = { Type: 'csi', AccessMode: 'single-node-writer', AttachmentMode: 'file-system' };

/** What a job may claim, in the seeds that have storage. All jobs choose among the same volumes. */
const VOLUMES = {
  folder: { ...SOLE, Source: 'folder' },
  sole: { ...SOLE, Source: 'db' },
  shared: { ...SOLE, Source: 'db', AccessMode: 'multi-node-multi-writer' },
  own: { ...SOLE, Source: 'own', PerAlloc: true },
};

export type Traits = { [Name in keyof typeof TRAITS]: (typeof TRAITS)[Name][number] } & {
  volume?: keyof typeof VOLUMES | 'none' | 'plugin';
};

/** `logs` stands for the plugin's job, so that drains have one to hold back. */
export function drawVolume(dice: Dice, id: JobId, isNew: boolean): Partial<Traits> {
  if (!isNew && !dice.oneIn(4)) return {};
  if (id === 'logs') return { volume: dice.pick(['plugin', 'plugin', 'plugin', 'sole']) };
  return { volume: dice.pick(['none', 'folder', 'sole', 'sole', 'shared', id === 'scan' ? 'shared' : 'own']) };
}

/** Keeps to what a job file may say of its volume. */
function validated(traits: Traits): Traits {
  if (traits.volume === 'own') return { ...traits, canaries: 0 };
  return traits.volume === 'folder' || traits.volume === 'sole'
    ? { ...traits, count: Math.min(1, traits.count) }
    : traits;
}

/** All the traits of a new job, or those that an update changes. */
export function drawTraits(dice: Dice, isNew: boolean): Partial<Traits> {
  const all = Object.keys(TRAITS);
  const names = isNew ? all : [dice.pick(['release', 'release', 'count']), dice.pick(all)];
  return Object.fromEntries(names.map((name) => [name, dice.pick(TRAITS[name])]));
}

const PORTS = { none: undefined, dynamic: { http: 0 }, static: { http: 9003 } };
const CONSTRAINTS = { anywhere: [], apart: [['', 'distinct_hosts', '']], r1: [['${meta.rack}', '=', 'r1']] };
const DISCONNECT = {
  replace: { LostAfter: 60 * SECOND },
  keep_replacement: { LostAfter: 600 * SECOND, Reconcile: 'keep_replacement' },
  await: { LostAfter: 60 * SECOND, Replace: false },
  stop: { StopOnClientAfter: 20 * SECOND },
};
const CHECKED = { PortLabel: 'http', Checks: [{ Name: 'up', Type: 'tcp', Interval: 5 * SECOND, Timeout: SECOND }] };
const HEALTH = { MinHealthyTime: 5 * SECOND, HealthyDeadline: 30 * SECOND };

export function optionsOf(id: JobId, drawn: Traits): JobOptions {
  const traits = validated(drawn);
  const type = JOB_TYPES[id];
  const isCounted = type === 'service' || type === 'batch';
  return {
    type,
    count: isCounted ? traits.count : 1,
    release: traits.release,
    memoryMb: traits.memoryMb,
    ports: PORTS[traits.port],
    constraints: CONSTRAINTS[traits.where],
    update: type.endsWith('batch') ? undefined : updateOf(traits, type === 'system' ? 25 : 1),
    job: { Priority: PRIORITIES[id] },
    task: {
      ...(traits.cores > 0 && { Resources: { Cores: traits.cores, MemoryMB: traits.memoryMb } }),
      ...(traits.volume === 'plugin' && { CSIPluginConfig: { ID: 'disks', Type: 'monolith' } }),
    },
    group: {
      ...(VOLUMES[traits.volume] && { Volumes: { data: { Name: 'data', ...VOLUMES[traits.volume] } } }),
      ...((isCounted || traits.whenSilent !== 'stop') && { Disconnect: DISCONNECT[traits.whenSilent] }),
      ...(isCounted && traits.spreads && { Spreads: [{ Attribute: '${meta.rack}', Weight: 50 }] }),
      Services: [
        { Name: id, Provider: 'nomad', Tags: [traits.tag], ...(traits.isChecked && traits.port !== 'none' && CHECKED) },
      ],
      ...(isCounted && { ReschedulePolicy: rescheduleOf(traits) }),
      ...(type === 'service' && { Migrate: { ...HEALTH, MaxParallel: traits.migrateParallel } }),
    },
  };
}

/** A system job's canaries are a percentage of the nodes. */
const updateOf = ({ maxParallel, canaries, autoPromote, autoRevert }: Traits, canaryUnit: number) => ({
  ...HEALTH,
  ProgressDeadline: 60 * SECOND,
  MaxParallel: maxParallel,
  Canary: canaries * canaryUnit,
  AutoPromote: autoPromote && canaries > 0,
  AutoRevert: autoRevert,
});

const rescheduleOf = ({ attempts }: Traits) =>
  attempts === 'unlimited'
    ? { Unlimited: true, Attempts: 0, Delay: 10 * SECOND, DelayFunction: 'exponential', MaxDelay: 80 * SECOND }
    : { Unlimited: false, Attempts: attempts, Interval: 300 * SECOND, Delay: 10 * SECOND, DelayFunction: 'constant' };
