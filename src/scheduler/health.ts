import { isClockSetBackSince } from '../base/clock.ts';
import { earliest, fromTimestamp, type Nanos, toTimestamp } from '../base/time.ts';
import type { Task } from '../jobspec/types.ts';
import { type Allocation, groupOf, isLive } from '../model/allocations/allocation.ts';
import { isPoststop } from '../model/allocations/task-roles.ts';
import type { TaskState } from '../model/allocations/task-state.ts';
import { checksOf, type DeclaredCheck } from '../model/services/check.ts';
import { blamingDeadline, blamingFailedTasks, type Shortfall } from './unhealthy-events.ts';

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

/** Judges those that have no verdict yet. What they did before `since` does not count. */
export function judgeHealth(allocations: readonly Allocation[], rule: HealthRule, since: Nanos, now: Nanos): Judgement {
  const judged: Allocation[] = [];
  const waits: Nanos[] = [];
  for (const allocation of rule.HealthCheck === 'manual' ? [] : allocations) {
    if (hasVerdict(allocation)) continue;
    if (hasFailed(allocation)) judged.push(withVerdict(blamingFailedTasks(allocation, now), false, now));
    else if (isLive(allocation)) {
      const start = Math.max(since, allocation.CreateTime);
      const times = [start, workingSince(allocation, rule)].filter((time) => canBeCountedFrom(time, now));
      const healthyAt = Math.max(0, ...times) + rule.MinHealthyTime;
      const decidedAt = Math.min(healthyAt, start + rule.HealthyDeadline);
      if (now < decidedAt) waits.push(decidedAt);
      else if (now >= healthyAt) judged.push(withVerdict(allocation, true, now));
      else
        judged.push(
          withVerdict(blamingDeadline(allocation, shortfallOf(allocation, rule, now), rule, now), false, now),
        );
    }
  }
  return { judged, wakeAt: earliest(waits) };
}

export const withVerdict = (allocation: Allocation, Healthy: boolean, now: Nanos): Allocation => ({
  ...allocation,
  DeploymentStatus: { Healthy, Canary: isCanary(allocation), Timestamp: toTimestamp(now), ModifyIndex: 0 },
  ModifyTime: now,
});

/** How long ago it was is lost once the clock is set back, and a rollout must not wait for the clock to catch up. */
const canBeCountedFrom = (time: Nanos, now: Nanos): boolean => time === Infinity || !isClockSetBackSince(time, now);

const hasFailed = ({ ClientStatus, TaskStates }: Allocation): boolean =>
  ClientStatus === 'failed' || Object.values(TaskStates ?? {}).some(({ Failed }) => Failed);

/** Since when every task and check has been as it should be. Infinity if one is not. */
const workingSince = (allocation: Allocation, rule: HealthRule): Nanos =>
  Math.max(
    ...tasksThatCount(allocation).map((task) => runningSince(task, allocation)),
    ...checksThatCount(allocation, rule).map((check) => passingSince(check, allocation)),
  );

function shortfallOf(allocation: Allocation, rule: HealthRule, now: Nanos): Shortfall {
  const isLate = (since: Nanos): boolean => since + rule.MinHealthyTime > now;
  return {
    tasks: tasksThatCount(allocation).flatMap((task) => (isLate(runningSince(task, allocation)) ? task.Name : [])),
    checks: checksThatCount(allocation, rule).filter((check) => isLate(passingSince(check, allocation))),
  };
}

const tasksThatCount = (allocation: Allocation): Task[] =>
  groupOf(allocation).Tasks.filter((task) => !isPoststop(task));

/** They are taken from the job, so a check that the node has yet to hear of holds the verdict up. */
const checksThatCount = (allocation: Allocation, { HealthCheck }: HealthRule): DeclaredCheck[] =>
  HealthCheck === 'checks' ? checksOf(allocation).filter(({ check }) => check.OnUpdate !== 'ignore') : [];

function runningSince(task: Task, { TaskStates }: Allocation): Nanos {
  const state = TaskStates?.[task.Name];
  if (!state || !isWorking(task, state)) return Infinity;
  return Math.max(fromTimestamp(state.StartedAt) ?? 0, fromTimestamp(state.LastRestart) ?? 0);
}

function passingSince({ id, check }: DeclaredCheck, { Checks }: Allocation): Nanos {
  const state = Checks?.[id];
  if (check.OnUpdate === 'ignore_warnings') return state?.UpSince ?? Infinity;
  return state?.Status === 'passing' ? state.Since : Infinity;
}

function isWorking({ Lifecycle }: Task, { State }: TaskState): boolean {
  const isMeantToExit = Boolean(Lifecycle && !Lifecycle.Sidecar);
  return State === 'running' || (State === 'dead' && isMeantToExit);
}
