import { sortBy } from '../../base/collections.ts';
import { runsToCompletion } from '../../jobspec/job-types.ts';
import type { Job } from '../../jobspec/types.ts';
import { type AllocationStub, hasEnded, isWanted } from '../allocations/allocation.ts';
import { failureOf, hasEverRun, isLaunchFailure } from '../allocations/task-failure.ts';
import type { TaskEvent } from '../allocations/task-state.ts';
import type { Evaluation } from '../scheduling/evaluation.ts';
import type { Explanation } from '../scheduling/explanation.ts';
import { isHopeless } from '../scheduling/obstacle.ts';
import type { PlacementFailures } from '../scheduling/placement.ts';
import type { CheckResult } from '../services/check.ts';
import { awaitsStorage } from '../volumes/csi-obstacle.ts';
import { type Deployment, isActive } from './deployment.ts';

/** What the cluster has done for one job. No list is older than the one before it. */
export interface JobActivity {
  readonly evaluations: readonly Evaluation[];
  readonly deployments: readonly Deployment[];
  readonly allocations: readonly AllocationStub[];
}

/** A version of a job, and the evaluation that its submission asked for. */
export interface Submitted {
  readonly job: Job;
  readonly evalId: string;
}

export interface Trouble {
  readonly allocation: AllocationStub;
  readonly task: string;
  readonly event: TaskEvent;
  /** The last lines of the task's standard error, if it ran and they could be read. */
  readonly lastWords: readonly string[];
}

/** A check that keeps an allocation from being healthy. */
export interface FailingCheck {
  readonly allocation: AllocationStub;
  readonly result: CheckResult;
}

/** How far a submitted job has got. */
export interface Rollout extends Submitted {
  /** False until the scheduler has looked at the job. */
  readonly isScheduled: boolean;
  readonly evaluation: Evaluation | undefined;
  readonly deployment: Deployment | undefined;
  /** Those that run this version, or are meant to. */
  readonly allocations: readonly AllocationStub[];
  /** Those that are on their way out. */
  readonly leaving: readonly AllocationStub[];
  readonly unplaced: PlacementFailures | undefined;
  /** What the nodes have against the unplaced. Whoever follows the rollout fills it in, if the cluster can be read. */
  readonly explanation?: Explanation | undefined;
  readonly troubles: readonly Trouble[];
  /** Only the nodes can tell, so whoever follows the rollout fills it in. */
  readonly failingChecks: readonly FailingCheck[];
  /** Someone has stopped the job since. */
  readonly isWithdrawn: boolean;
}

export type Outcome =
  | { readonly kind: 'succeeded' }
  | { readonly kind: 'withdrawn' }
  | { readonly kind: 'unplaced'; readonly failures: PlacementFailures }
  | { readonly kind: 'task-failed'; readonly trouble: Trouble }
  | { readonly kind: 'evaluation-failed'; readonly evaluation: Evaluation }
  | { readonly kind: 'deployment-ended'; readonly deployment: Deployment };

export function rolloutOf({ job, evalId }: Submitted, activity: JobActivity): Rollout {
  const evaluations = sortBy(activity.evaluations, ({ CreateIndex }) => CreateIndex);
  const evaluation = evaluations.find(({ ID }) => ID === evalId);
  const since = evaluations.filter(({ CreateIndex }) => CreateIndex >= (evaluation?.CreateIndex ?? 0));
  const allocations = inOrderOfName(activity.allocations.filter((each) => isCurrent(each, job)));
  return {
    job,
    evalId,
    evaluation,
    // An evaluation is canceled when another of the same job will do its work.
    isScheduled: !(evaluation?.Status === 'canceled' ? evaluations : [evaluation]).some(isDue),
    deployment: sortBy(activity.deployments, ({ CreateIndex }) => CreateIndex).findLast(
      ({ JobVersion, JobCreateIndex }) => JobVersion === job.Version && JobCreateIndex === job.CreateIndex,
    ),
    allocations,
    leaving: inOrderOfName(activity.allocations.filter(isLeaving)),
    unplaced: unplacedOf(since, evaluations),
    troubles: allocations.flatMap(troublesOf),
    failingChecks: [],
    isWithdrawn: evaluation !== undefined && since.some(({ TriggeredBy }) => TriggeredBy === 'job-deregister'),
  };
}

const isCurrent = (allocation: AllocationStub, job: Job): boolean =>
  allocation.JobVersion === job.Version && isWanted(allocation) && !allocation.NextAllocation;

export const inOrderOfName = (allocations: readonly AllocationStub[]): AllocationStub[] =>
  sortBy(allocations, ({ Name }) => Name.replace(/\d+]$/, (index) => index.padStart(10, '0')));

/** Told to stop, on a node that can still be heard from. */
export const isLeaving = (allocation: AllocationStub): boolean =>
  !isWanted(allocation) && !hasEnded(allocation) && allocation.ClientStatus !== 'unknown';

/** The scheduler has yet to take it up, and is about to. */
export const isDue = (evaluation: Evaluation | undefined): boolean =>
  evaluation?.Status === 'pending' && !evaluation.WaitUntil;

/** It waits for room. Whenever some is freed it is tried again, and is pending for a moment. */
const isQueued = ({ Status, TriggeredBy }: Evaluation): boolean =>
  Status === 'blocked' || (Status === 'pending' && TriggeredBy === 'queued-allocs');

function unplacedOf(since: readonly Evaluation[], all: readonly Evaluation[]): PlacementFailures | undefined {
  const latest = since.findLast(({ FailedTGAllocs }) => Object.keys(FailedTGAllocs ?? {}).length > 0);
  // A system job is never queued: the scheduler looks at it again when a node changes.
  const stillStands = latest?.Type.startsWith('sys') || all.some(isQueued);
  return stillStands ? latest?.FailedTGAllocs : undefined;
}

export function troublesOf(allocation: AllocationStub): Trouble[] {
  if (allocation.DeploymentStatus?.Healthy && allocation.ClientStatus === 'running') return [];
  return Object.entries(allocation.TaskStates ?? {}).flatMap(([task, state]) => {
    const event = failureOf(state);
    return event ? [{ allocation, task, event, lastWords: [] }] : [];
  });
}

/** How the rollout ended, or undefined while it is worth waiting for. */
export function outcomeOf(rollout: Rollout): Outcome | undefined {
  const { job, evaluation, deployment, allocations, unplaced, troubles } = rollout;
  if (!rollout.isScheduled) return undefined;
  if (evaluation?.Status === 'failed') return { kind: 'evaluation-failed', evaluation };
  if (rollout.isWithdrawn) return { kind: 'withdrawn' };
  if (deployment && !isActive(deployment) && deployment.Status !== 'successful') {
    return { kind: 'deployment-ended', deployment };
  }
  const trouble = troubles.find((each) => isFinal(each, rollout));
  if (trouble) return { kind: 'task-failed', trouble };

  // Nomad keeps no evaluation waiting for a system job, so nothing would say that its wait is over.
  if (unplaced && !job.Type.startsWith('sys') && Object.values(unplaced).every(awaitsStorage)) return undefined;
  const isDeploying = deployment !== undefined && isActive(deployment);
  if (unplaced && !(isDeploying && job.Type === 'service' && !isHopeless(unplaced))) {
    return { kind: 'unplaced', failures: unplaced };
  }
  return !isDeploying && allocations.every((each) => hasStarted(each, job)) ? { kind: 'succeeded' } : undefined;
}

/** An allocation counts as running from its first task on, which may be one that only prepares for the others. */
export function hasStarted({ ClientStatus, TaskGroup, TaskStates }: AllocationStub, job: Job): boolean {
  const tasks = job.TaskGroups.find(({ Name }) => Name === TaskGroup)?.Tasks ?? [];
  const main = tasks.flatMap(({ Name, Lifecycle }) => (Lifecycle ? [] : (TaskStates?.[Name] ?? [])));
  if (main.some((state) => state.State === 'pending' && !hasEverRun(state))) return false;
  if (runsToCompletion(job)) return ClientStatus !== 'pending' || main.some(hasEverRun);
  return ClientStatus !== 'pending' && ClientStatus !== 'failed';
}

/** Engines and programs report these only in words. A node tries again after them, in vain. */
const MISSING = /not (be )?found|no such (file|image)|does not exist|manifest unknown|access denied|invalid reference/i;
const PORT_TAKEN = /EADDRINUSE|(address|port\b.*) already (in use|allocated)/i;

/** Whether no retry is likely to cure it. */
function isFinal({ allocation, task, event, lastWords }: Trouble, { job, deployment }: Rollout): boolean {
  const hasFailed = allocation.ClientStatus === 'failed';
  const state = allocation.TaskStates?.[task];
  if (!hasFailed && state?.State === 'running') return false;
  if (isLaunchFailure(event)) {
    return hasFailed || MISSING.test(event.DisplayMessage) || PORT_TAKEN.test(event.DisplayMessage);
  }
  // How a batch task ends is its result, and no failure of the command that started it.
  if (runsToCompletion(job)) return false;
  if (lastWords.some((line) => PORT_TAKEN.test(line))) return true;
  // A deployment that reverts by itself is followed to that end.
  if (deployment && isActive(deployment) && deployment.TaskGroups[allocation.TaskGroup]?.AutoRevert) return false;
  const policy = job.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup)?.ReschedulePolicy;
  const wasRetried = Boolean(state?.Restarts || allocation.RescheduleTracker?.Events?.length);
  return hasFailed && (wasRetried || !(policy?.Unlimited || policy?.Attempts));
}

/** Every canary is healthy, and a person must now say whether the rest may follow. */
export function awaitsPromotion({ Status, TaskGroups }: Deployment): boolean {
  const trying = Object.values(TaskGroups).filter(({ DesiredCanaries, Promoted }) => DesiredCanaries > 0 && !Promoted);
  return (
    Status === 'running' &&
    trying.some(({ AutoPromote }) => !AutoPromote) &&
    trying.every(({ HealthyAllocs, DesiredCanaries }) => HealthyAllocs >= DesiredCanaries)
  );
}

/** Those that run, and whose health only a person can declare. */
export function awaitingVerdict({ job, deployment, allocations }: Rollout): AllocationStub[] {
  if (deployment?.Status !== 'running') return [];
  const manual = job.TaskGroups.filter(({ Update }) => Update?.HealthCheck === 'manual').map(({ Name }) => Name);
  return allocations.filter(
    ({ TaskGroup, ClientStatus, DeploymentStatus }) =>
      manual.includes(TaskGroup) && ClientStatus === 'running' && typeof DeploymentStatus?.Healthy !== 'boolean',
  );
}

/** How far the stopping of a job has got. */
export interface Shutdown {
  readonly jobId: string;
  /** Those that were still running when the job was stopped. */
  readonly allocations: readonly AllocationStub[];
  readonly isOver: boolean;
}
