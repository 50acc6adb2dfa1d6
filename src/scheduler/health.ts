import { fromTimestamp, type Nanos, toTimestamp } from '../base/time.ts';
import type { Task } from '../jobspec/types.ts';
import { type Allocation, groupOf, isLive } from '../model/allocation.ts';
import type { TaskState } from '../model/task-state.ts';

/** What the `update` and `migrate` blocks have in common. */
export interface HealthRule {
  readonly HealthCheck: string;
  readonly MinHealthyTime: Nanos;
  readonly HealthyDeadline: Nanos;
}

export interface Judgement {
  /** The allocations that have just got a verdict, with it. */
  readonly judged: readonly Allocation[];
  /** When time alone would next bring a verdict. */
  readonly wakeAt: Nanos | undefined;
}

export const isHealthy = ({ DeploymentStatus }: Allocation): boolean => DeploymentStatus?.Healthy === true;
export const isUnhealthy = ({ DeploymentStatus }: Allocation): boolean => DeploymentStatus?.Healthy === false;
export const hasVerdict = (allocation: Allocation): boolean => isHealthy(allocation) || isUnhealthy(allocation);
export const isCanary = ({ DeploymentStatus }: Allocation): boolean => DeploymentStatus?.Canary === true;

export function earliest(times: Iterable<Nanos | undefined>): Nanos | undefined {
  let first: Nanos | undefined;
  for (const time of times) if (time !== undefined && (first === undefined || time < first)) first = time;
  return first;
}

/** Judges those that have no verdict yet. What they did before `since` does not count. */
export function judgeHealth(allocations: readonly Allocation[], rule: HealthRule, since: Nanos, now: Nanos): Judgement {
  const judged: Allocation[] = [];
  const waits: Nanos[] = [];
  for (const allocation of rule.HealthCheck === 'manual' ? [] : allocations) {
    if (hasVerdict(allocation)) continue;
    if (hasFailed(allocation)) judged.push(withVerdict(allocation, false, now));
    else if (isLive(allocation)) {
      const start = Math.max(since, allocation.CreateTime);
      const healthyAt = Math.max(start, workingSince(allocation) ?? Infinity) + rule.MinHealthyTime;
      const decidedAt = Math.min(healthyAt, start + rule.HealthyDeadline);
      if (now >= decidedAt) judged.push(withVerdict(allocation, now >= healthyAt, now));
      else waits.push(decidedAt);
    }
  }
  return { judged, wakeAt: earliest(waits) };
}

export const withVerdict = (allocation: Allocation, Healthy: boolean, now: Nanos): Allocation => ({
  ...allocation,
  DeploymentStatus: { Healthy, Canary: isCanary(allocation), Timestamp: toTimestamp(now), ModifyIndex: 0 },
  ModifyTime: now,
});

const hasFailed = ({ ClientStatus, TaskStates }: Allocation): boolean =>
  ClientStatus === 'failed' || Object.values(TaskStates ?? {}).some(({ Failed }) => Failed);

/** Since when every task has been as it should be, if they all are. */
function workingSince(allocation: Allocation): Nanos | undefined {
  let since = 0;
  for (const task of groupOf(allocation).Tasks) {
    if (task.Lifecycle?.Hook === 'poststop') continue;
    const state = allocation.TaskStates?.[task.Name];
    if (!state || !isWorking(task, state)) return undefined;
    since = Math.max(since, fromTimestamp(state.StartedAt) ?? 0, fromTimestamp(state.LastRestart) ?? 0);
  }
  return since;
}

function isWorking({ Lifecycle }: Task, { State }: TaskState): boolean {
  const isMeantToExit = Boolean(Lifecycle && !Lifecycle.Sidecar);
  return State === 'running' || (State === 'dead' && isMeantToExit);
}
