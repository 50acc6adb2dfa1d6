import { groupBy } from '../base/collections.ts';
import { earliest, fromTimestamp, type Nanos } from '../base/time.ts';
import { runsToCompletion } from '../jobspec/job-types.ts';
import type { Job } from '../jobspec/types.ts';
import { type Allocation, allocationIndex, hasEnded, isLive, mayBeLive } from '../model/allocations/allocation.ts';
import { isStuck } from '../model/allocations/stuck.ts';
import type { Node } from '../model/nodes/node.ts';
import type { JobKey } from '../model/record.ts';
import { runsPlugin } from '../model/volumes/csi-plugin.ts';
import { type Dependence, dependencesOn, isServedBy, type StorageView } from './drain-plugins.ts';
import { hasVerdict, isCanary, type Judgement, judgeHealth } from './health.ts';

export interface DrainView {
  /** Those that are draining. */
  readonly nodes: readonly Node[];
  /** All that have not ended, of every job that has one on such a node. If those are all marked, they are enough. */
  readonly allocations: readonly Allocation[];
  /** A job's current version. */
  readonly jobOf: (key: JobKey) => Job | undefined;
  /** Left out, no plugin waits for the volumes that it serves. */
  readonly storage?: StorageView | undefined;
}

export interface DrainProgress {
  /** Newly marked to leave their nodes. Their jobs need an evaluation. */
  readonly migrate: readonly Allocation[];
  /** The ids of the nodes whose drain is over. */
  readonly completed: readonly string[];
  /** Those whose health the `migrate` block has just decided. None of them is also in `migrate`. */
  readonly judged: readonly Allocation[];
  /** When time alone could next change the answer. */
  readonly wakeAt: Nanos | undefined;
}

/** Takes the next step of every drain. A second call on the result takes none. */
export function advanceDrains({ nodes, allocations, jobOf, storage }: DrainView, now: Nanos): DrainProgress {
  const unended = allocations.filter((each) => !hasEnded(each));
  const byNode = groupBy(unended, ({ NodeID }) => NodeID);
  const isOver = (node: Node): boolean =>
    now >= deadlineOf(node) || (byNode.get(node.ID) ?? []).every((each) => stopsLast(each) || isStuck(each));
  const over = nodes.filter(isOver);
  const ongoing = nodes.filter((node) => !isOver(node));

  const dependences = storage && unended.some(runsPlugin) ? dependencesOn(nodes, unended, storage.csi) : [];
  const served = (plugin: Allocation): Dependence[] =>
    dependences.filter((each) => isServedBy(plugin, each, storage?.nodes ?? []));
  const sweeps = over.map((node) => sweepOf(node, byNode.get(node.ID) ?? [], served, now));
  const swept = sweeps.flatMap(({ leaving }) => leaving);
  const pace = { draining: new Set(ongoing.map(({ ID }) => ID)), swept: new Set(swept), jobOf, now };
  const services = unended.filter((each) => isLive(each) && each.Job.Type === 'service' && !runsPlugin(each));
  const steps = [...groupBy(services, groupKey).values()].map((group) => stepOf(group, pace));

  const migrate = [...swept, ...steps.flatMap(({ leaving }) => leaving)].map((each) => marked(each, now));
  const awaiting = over.filter((_, at) => sweeps[at]?.awaitsRelease);
  const deadlines = [...ongoing, ...awaiting].map(deadlineOf).filter((time) => time > now && Number.isFinite(time));
  const migrating = new Set(migrate.map(({ ID }) => ID));
  return {
    migrate,
    completed: over.filter((node) => !awaiting.includes(node)).map(({ ID }) => ID),
    judged: steps.flatMap(({ judged }) => judged).filter(({ ID }) => !migrating.has(ID)),
    wakeAt: earliest([...deadlines, ...steps.map(({ wakeAt }) => wakeAt)]),
  };
}

function deadlineOf({ DrainStrategy }: Node): Nanos {
  if (!DrainStrategy || DrainStrategy.Deadline === 0) return Infinity;
  if (DrainStrategy.Deadline < 0) return -Infinity;
  const { ForceDeadline, StartedAt, Deadline } = DrainStrategy;
  return fromTimestamp(ForceDeadline) ?? (fromTimestamp(StartedAt) ?? 0) + Deadline;
}

/** Other work may depend on it, as on a log shipper or a storage plugin. */
const stopsLast = (allocation: Allocation): boolean => allocation.Job.Type === 'system' || runsPlugin(allocation);

interface Sweep {
  readonly leaving: readonly Allocation[];
  /** A plugin has yet to leave, once the volumes that it serves are released. */
  readonly awaitsRelease: boolean;
}

/** What leaves a node that has nothing left but what stops last, or is past its deadline. */
function sweepOf(
  node: Node,
  present: readonly Allocation[],
  served: (plugin: Allocation) => Dependence[],
  now: Nanos,
): Sweep {
  const isIgnored = ({ Job, NodeID }: Allocation): boolean =>
    Job.Type === 'system' && NodeID === node.ID && Boolean(node.DrainStrategy?.IgnoreSystemJobs);
  const isForGood = ({ user }: Dependence): boolean => user !== undefined && isStaying(user) && isIgnored(user);
  // Past the deadline, only what is under way is waited for.
  const isAwaited = ({ user, isOverdue }: Dependence): boolean =>
    now < deadlineOf(node) || (user ? user.NodeID === node.ID || !isStaying(user) : !isOverdue);
  const due = present.filter((each) => isStaying(each) && !isIgnored(each) && !served(each).some(isForGood));
  const leaving = due.filter((each) => isStuck(each) || !served(each).some(isAwaited));
  return { leaving, awaitsRelease: leaving.length < due.length };
}

const isStaying = (allocation: Allocation): boolean => mayBeLive(allocation) && !allocation.DesiredTransition?.Migrate;

const groupKey = ({ Namespace, JobID, TaskGroup }: Allocation): string => JSON.stringify([Namespace, JobID, TaskGroup]);

/** Batch work that is cut short is not started again elsewhere. */
const marked = (allocation: Allocation, now: Nanos): Allocation => ({
  ...allocation,
  DesiredTransition: {
    ...allocation.DesiredTransition,
    Migrate: true,
    ...(runsToCompletion(allocation.Job) && { MigrateDisablePlacement: true }),
  },
  ModifyTime: now,
});

interface Pace extends Pick<DrainView, 'jobOf'> {
  readonly draining: ReadonlySet<string>;
  /** Leaving at once, whatever the pace. */
  readonly swept: ReadonlySet<Allocation>;
  readonly now: Nanos;
}

/** Moves as many of one group's live allocations as leaves at most `max_parallel` of its count missing or on trial. */
function stepOf(live: readonly Allocation[], pace: Pace): Judgement & { readonly leaving: readonly Allocation[] } {
  const [first] = live;
  const job = first && pace.jobOf(first);
  const group = job?.TaskGroups.find(({ Name }) => Name === first?.TaskGroup);
  // The scheduler stops what no job wants any more.
  if (!group?.Migrate || job?.Stop) return { leaving: [], judged: [], wakeAt: undefined };

  const staying = live.filter((each) => isStaying(each) && !isStuck(each) && !pace.swept.has(each));
  const { judged, wakeAt } = judgeHealth(staying, group.Migrate, 0, pace.now);
  const justJudged = new Set(judged.map(({ ID }) => ID));
  const settled = staying.filter((each) => hasVerdict(each) || justJudged.has(each.ID));
  const expected = Math.max(live.length, group.Count + live.filter(isCanary).length);
  const allowance = Math.max(0, group.Migrate.MaxParallel - (expected - settled.length));
  const leaving = settled
    .filter(({ NodeID }) => pace.draining.has(NodeID))
    .sort((a, b) => allocationIndex(a) - allocationIndex(b))
    .slice(0, allowance);
  // A deployment gives the verdict on its own allocations, by the `update` block.
  return { leaving, judged: judged.filter(({ DeploymentID }) => !DeploymentID), wakeAt };
}
