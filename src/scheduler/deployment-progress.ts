import { isDeepStrictEqual } from 'node:util';
import { groupBy, mapValues } from '../base/collections.ts';
import { earliest, fromTimestamp, type Nanos, toTimestamp } from '../base/time.ts';
import { sameSpecification } from '../jobspec/compare.ts';
import type { Job } from '../jobspec/types.ts';
import { type Allocation, isLive, isWanted, mayBeLive } from '../model/allocations/allocation.ts';
import { isStuck } from '../model/allocations/stuck.ts';
import { type Deployment, type DeploymentGroup, isActive } from '../model/jobs/deployment.ts';
import { isCanary, isHealthy, isUnhealthy, judgeHealth } from './health.ts';
import { awaitsPromotion, describeRunning, isDeploymentOf } from './reconcile/rollout.ts';
import { retryTime } from './reschedule.ts';

export interface DeploymentView {
  readonly deployment: Deployment;
  /** The job's current version. If the deployment is of another, it is left for the scheduler to cancel. */
  readonly job: Job | undefined;
  /** The deployment's own, those that have ended included. */
  readonly allocations: readonly Allocation[];
  /** The latest earlier version that is stable. */
  readonly stableJob: Job | undefined;
}

export interface DeploymentProgress {
  /** The same object if nothing changed. */
  readonly deployment: Deployment;
  /** Only those that changed. */
  readonly allocations: readonly Allocation[];
  readonly needsEvaluation: boolean;
  /** The version to register again, because the deployment has just failed. */
  readonly revertTo: Job | undefined;
  /** When time alone could next change the answer. */
  readonly wakeAt: Nanos | undefined;
}

/** One group of a deployment, with its allocations. */
export interface Front {
  readonly state: DeploymentGroup;
  readonly allocations: readonly Allocation[];
}

export type Outcome = Pick<Deployment, 'Status' | 'StatusDescription'> & { readonly revertTo?: Job };

/** Brings a deployment up to date with its allocations and the time. A second call on the result changes nothing. */
export function advanceDeployment(view: DeploymentView, now: Nanos): DeploymentProgress {
  const { deployment, job } = view;
  if (!job || !isActive(deployment) || !isDeploymentOf(deployment, job)) {
    return { deployment, allocations: [], needsEvaluation: false, revertTo: undefined, wakeAt: undefined };
  }
  const byGroup = groupBy(view.allocations, ({ TaskGroup }) => TaskGroup);
  const counted = mapValues(deployment.TaskGroups, (state, name) => {
    const { allocations, wakeAt } = judgeGroup(byGroup.get(name) ?? [], name, job, deployment.CreateTime, now);
    return { state: recount(state, allocations, deployment.CreateTime), allocations, wakeAt };
  });
  const isRunning = deployment.Status === 'running';
  const promotes = isRunning && mayAutoPromote(Object.values(counted));
  const groups = mapValues(counted, (front): Front => (promotes ? promote(front, now) : front));
  const fronts = Object.values(groups);
  const { Status, StatusDescription, revertTo }: Outcome = isRunning
    ? outcomeOf(fronts, job, view.stableJob, now)
    : deployment;
  const next = { ...deployment, Status, StatusDescription, TaskGroups: mapValues(groups, ({ state }) => state) };

  const unchanged = new Set(view.allocations);
  const allocations = fronts.flatMap((front) => front.allocations).filter((each) => !unchanged.has(each));
  const gainedHealth = allocations.some(isHealthy) || hasMoreHealthy(deployment, next);
  const wakeTimes = [
    ...Object.values(counted).map(({ wakeAt }) => wakeAt),
    ...(isRunning ? fronts.map(deadlineOf) : []),
  ];
  return {
    deployment: isDeepStrictEqual(next, deployment) ? deployment : { ...next, ModifyTime: now },
    allocations,
    needsEvaluation: promotes || next.Status === 'failed' || (isRunning && gainedHealth && fronts.some(isShort)),
    revertTo,
    wakeAt: isActive(next) ? earliest(wakeTimes) : undefined,
  };
}

function judgeGroup(
  allocations: readonly Allocation[],
  name: string,
  job: Job,
  since: Nanos,
  now: Nanos,
): { allocations: readonly Allocation[]; wakeAt: Nanos | undefined } {
  const rule = job.TaskGroups.find(({ Name }) => Name === name)?.Update;
  if (!rule) throw new Error(`group ${name} of job ${job.ID} is in a deployment but has no update block`);
  const { judged, wakeAt } = judgeHealth(allocations, rule, since, now);
  const verdicts = new Map(judged.map((each) => [each.ID, each]));
  return { allocations: allocations.map((each) => verdicts.get(each.ID) ?? each), wakeAt };
}

/** Only what still works counts as healthy, so that an allocation and its replacement never count twice. */
const isStillHealthy = (allocation: Allocation): boolean =>
  isLive(allocation) && !isStuck(allocation) && isHealthy(allocation);

export function recount(state: DeploymentGroup, allocations: readonly Allocation[], startedAt: Nanos): DeploymentGroup {
  const healthy = allocations.filter(isStillHealthy);
  const canaries = new Set([...(state.PlacedCanaries ?? []), ...allocations.filter(isCanary).map(({ ID }) => ID)]);
  const counted = {
    ...state,
    PlacedAllocs: allocations.length,
    PlacedCanaries: canaries.size > 0 ? [...canaries] : null,
    HealthyAllocs: healthy.length,
    UnhealthyAllocs: allocations.filter(isUnhealthy).length,
  };
  const firstPlacedAt = earliest(allocations.map(({ CreateTime }) => CreateTime));
  if (firstPlacedAt === undefined) return counted;
  const progressedAt = healthy.reduce(
    (latest, { DeploymentStatus }) => Math.max(latest, fromTimestamp(DeploymentStatus?.Timestamp) ?? 0),
    Math.max(firstPlacedAt, startedAt),
  );
  return withProgressAt(counted, progressedAt);
}

/** Moves the progress deadline on, and never back. */
export function withProgressAt(state: DeploymentGroup, time: Nanos): DeploymentGroup {
  if (state.ProgressDeadline === 0) return state;
  const deadline = Math.max(time + state.ProgressDeadline, fromTimestamp(state.RequireProgressBy) ?? 0);
  return { ...state, RequireProgressBy: toTimestamp(deadline) };
}

export const healthyCanaries = ({ allocations }: Front): number =>
  allocations.filter((each) => isCanary(each) && isStillHealthy(each)).length;

export const hasHealthyCanaries = (front: Front): boolean => healthyCanaries(front) >= front.state.DesiredCanaries;

function mayAutoPromote(fronts: readonly Front[]): boolean {
  const waiting = fronts.filter(({ state }) => awaitsPromotion(state));
  return waiting.length > 0 && waiting.every((front) => front.state.AutoPromote && hasHealthyCanaries(front));
}

export function promote(front: Front, now: Nanos): Front {
  if (!awaitsPromotion(front.state)) return front;
  return {
    state: withProgressAt({ ...front.state, Promoted: true }, now),
    allocations: front.allocations.map((each) =>
      each.DeploymentStatus?.Canary && mayBeLive(each)
        ? { ...each, DeploymentStatus: { ...each.DeploymentStatus, Canary: false }, ModifyTime: now }
        : each,
    ),
  };
}

const isDone = ({ state }: Front): boolean => !awaitsPromotion(state) && state.HealthyAllocs >= state.DesiredTotal;

/** The scheduler has more to place in it. */
const isShort = ({ state, allocations }: Front): boolean => allocations.filter(isLive).length < state.DesiredTotal;

const hasMoreHealthy = (before: Deployment, after: Deployment): boolean =>
  Object.entries(after.TaskGroups).some(
    ([name, { HealthyAllocs }]) => HealthyAllocs > (before.TaskGroups[name]?.HealthyAllocs ?? 0),
  );

/** Waiting for a person to promote healthy canaries is not a lack of progress. */
function deadlineOf(front: Front): Nanos | undefined {
  const owesNothing = awaitsPromotion(front.state) ? hasHealthyCanaries(front) : isDone(front);
  return owesNothing ? undefined : fromTimestamp(front.state.RequireProgressBy);
}

/** An unhealthy allocation is given until the progress deadline, unless there is none or it cannot be retried. */
const isHopeless = ({ state, allocations }: Front): boolean =>
  allocations.some(
    (each) => isUnhealthy(each) && isWanted(each) && (state.ProgressDeadline === 0 || retryTime(each) === undefined),
  );

function outcomeOf(fronts: readonly Front[], job: Job, stableJob: Job | undefined, now: Nanos): Outcome {
  if (fronts.every(isDone)) return { Status: 'successful', StatusDescription: 'Deployment completed successfully' };
  const hopeless = fronts.filter(isHopeless);
  if (hopeless.length > 0) return failure('Failed due to unhealthy allocations', hopeless, job, stableJob);
  const late = fronts.filter((front) => now >= (deadlineOf(front) ?? Infinity));
  if (late.length > 0) return failure('Failed due to progress deadline', late, job, stableJob);
  return { Status: 'running', StatusDescription: describeRunning(fronts.map(({ state }) => state)) };
}

export function failure(cause: string, culprits: readonly Front[], job: Job, stableJob: Job | undefined): Outcome {
  const failed = (sequel: string): Outcome => ({ Status: 'failed', StatusDescription: cause + sequel });
  if (!culprits.some(({ state }) => state.AutoRevert)) return failed('');
  if (!stableJob) return failed(' - no stable job version to auto revert to');
  // Otherwise a revert that fails would be reverted again, for ever.
  if (sameSpecification(job, stableJob)) {
    return failed(
      ` - not rolling back to stable job version ${stableJob.Version} as current job has same specification`,
    );
  }
  return { ...failed(` - rolling back to job version ${stableJob.Version}`), revertTo: stableJob };
}
