// A simulator that finds nothing may be looking at nothing. Here the product is made to misbehave, one way at a time.

import { afterEach, expect, test, vi } from 'vitest';
import { isLive } from '../../src/model/allocations/allocation.ts';
import { refusalOf } from '../../src/model/volumes/csi-claim.ts';
import { advanceDeployment } from '../../src/scheduler/deployment-progress.ts';
import { advanceDrains } from '../../src/scheduler/drain.ts';
import { updateAllowance } from '../../src/scheduler/reconcile/rollout.ts';
import { retryTimeSeenAt } from '../../src/scheduler/reschedule.ts';
import { schedule } from '../../src/scheduler/schedule.ts';
import { putAllocation, putWish } from '../../src/server/allocations/allocations.ts';
import { settleHandovers } from '../../src/server/allocations/handovers.ts';
import { settleCsiClaims } from '../../src/server/csi/claims.ts';
import { recountSummaries } from '../../src/server/jobs/summaries.ts';
import { requestEvaluations } from '../../src/server/scheduling/evaluations.ts';
import { describeOutcome, simulate } from './simulate.ts';
import { hasStorage } from './world.ts';

/** Makes one export of a module replaceable, and leaves it as it is until then. */
const { pliable, originals } = vi.hoisted(() => {
  const originals = new Map();
  const pliable = (name: string) => async (load) => {
    const module = await load();
    const replaceable = vi.fn(module[name]);
    originals.set(replaceable, module[name]);
    return { ...module, [name]: replaceable };
  };
  return { pliable, originals };
});

vi.mock('../../src/model/volumes/csi-claim.ts', pliable('refusalOf'));
vi.mock('../../src/server/csi/claims.ts', pliable('settleCsiClaims'));
vi.mock('../../src/scheduler/deployment-progress.ts', pliable('advanceDeployment'));
vi.mock('../../src/scheduler/drain.ts', pliable('advanceDrains'));
vi.mock('../../src/scheduler/reconcile/rollout.ts', pliable('updateAllowance'));
vi.mock('../../src/scheduler/reschedule.ts', pliable('retryTimeSeenAt'));
vi.mock('../../src/scheduler/schedule.ts', pliable('schedule'));
vi.mock('../../src/server/allocations/allocations.ts', pliable('putWish'));
vi.mock('../../src/server/scheduling/evaluations.ts', pliable('requestEvaluations'));
vi.mock('../../src/server/allocations/handovers.ts', pliable('settleHandovers'));
vi.mock('../../src/server/jobs/summaries.ts', pliable('recountSummaries'));

afterEach(() => void vi.resetAllMocks());

const MOST_SEEDS = 200;

const FAULTS = [
  {
    fault: 'the scheduler takes nodes to be twice their size',
    invariant: 'no node is overcommitted',
    target: schedule,
    instead(real, view, occasion) {
      const doubled = ({ NodeResources: size, ...node }) => ({
        ...node,
        NodeResources: { ...size, Memory: { MemoryMB: 2 * size.Memory.MemoryMB } },
      });
      return real({ ...view, nodes: view.nodes.map(doubled) }, occasion);
    },
  },
  {
    fault: 'a replacement does not wait for its port',
    invariant: 'no port is given twice',
    target: settleHandovers,
    instead: () => {},
  },
  {
    fault: 'the scheduler overlooks a live allocation',
    invariant: 'live names are unique',
    target: schedule,
    instead(real, view, occasion) {
      const overlooked = view.allocations.find(isLive);
      return real({ ...view, allocations: view.allocations.filter((each) => each !== overlooked) }, occasion);
    },
  },
  {
    fault: 'a rollout takes one more than it may',
    invariant: 'update.max_parallel holds',
    target: updateAllowance,
    instead: (real, ...given) => real(...given) + 1,
  },
  {
    fault: 'a drain moves every service at once',
    invariant: 'migrate.max_parallel holds',
    target: advanceDrains,
    instead(real, view, now) {
      const hasty = (group) => ({ ...group, Migrate: group.Migrate && { ...group.Migrate, MaxParallel: 99 } });
      const jobOf = (key) =>
        view.jobOf(key) && { ...view.jobOf(key), TaskGroups: view.jobOf(key).TaskGroups.map(hasty) };
      return real({ ...view, jobOf }, now);
    },
  },
  {
    fault: 'a drain never says that it is over',
    invariant: 'a drain ends when only system jobs remain',
    target: advanceDrains,
    instead: (real, ...given) => ({ ...real(...given), completed: [] }),
  },
  {
    fault: 'a failed allocation is replaced at once',
    invariant: 'rescheduling keeps to its policy',
    target: retryTimeSeenAt,
    instead: () => 0,
  },
  {
    fault: "a wish does not move its allocation's index",
    invariant: 'indexes only grow',
    target: putWish,
    instead: (_, ...given) => putAllocation(...given),
  },
  {
    fault: "a node's report is not counted",
    invariant: 'summaries equal a recount',
    target: recountSummaries,
    instead: (real, tx) => tx.changes.cause === 'AllocationUpdated' || real(tx),
  },
  {
    fault: 'a failure asks for no evaluation',
    invariant: 'the scheduler is asked whenever it has something to do',
    target: requestEvaluations,
    instead: (real, tx, records, trigger, details) =>
      trigger === 'alloc-failure' ? [] : real(tx, records, trigger, details),
  },
  {
    fault: 'a loop throws',
    invariant: 'nothing is logged as trouble',
    target: advanceDeployment,
    instead() {
      throw new Error('planted');
    },
  },
  {
    fault: 'a third allocation is never placed',
    invariant: 'every feasible job reaches its count',
    target: schedule,
    instead(real, ...given) {
      const plan = real(...given);
      return { ...plan, created: plan.created.filter(({ Name }) => !Name.endsWith('[2]')) };
    },
  },
  {
    fault: 'a claim is given whoever holds one',
    invariant: 'a single-writer volume has one writer',
    target: refusalOf,
    instead: (real, request, volume) => real(request, volume, []),
    suits: hasStorage,
  },
  {
    fault: "an allocation's end leaves its claim as it is",
    invariant: 'what has ended has freed its claim',
    target: settleCsiClaims,
    instead: () => {},
    suits: hasStorage,
  },
  {
    fault: 'a drain takes a plugin for any system job',
    invariant: 'a plugin leaves a draining node after its mounts',
    target: advanceDrains,
    instead: (real, view, now) => real({ ...view, storage: undefined }, now),
    suits: hasStorage,
  },
];

test.each(FAULTS)('if $fault, a seed breaks $invariant', async ({ invariant, target, instead, suits }) => {
  vi.mocked(target).mockImplementation((...given) => instead(originals.get(target), ...given));
  let outcome;
  for (let seed = 0; seed < MOST_SEEDS && outcome?.violation?.invariant !== invariant; seed++)
    if (suits?.(seed) ?? true) outcome = await simulate(seed);
  expect(outcome.violation?.invariant).toBe(invariant);
  expect(describeOutcome(outcome)).toContain(`SIMULATION_SEED=${outcome.seed} `);
  expect(await simulate(outcome.seed)).toMatchObject({ transcript: outcome.transcript, violation: { invariant } });
});
