// Why an allocation was judged unhealthy, as events of its tasks.

import { mapValues } from '../base/collections.ts';
import { formatDuration, type Nanos } from '../base/time.ts';
import { type Allocation, groupOf } from '../model/allocations/allocation.ts';
import { ALLOC_UNHEALTHY, eventAt, type TaskState, withEvent } from '../model/allocations/task-state.ts';
import { type DeclaredCheck, excerptOf } from '../model/services/check.ts';
import type { HealthRule } from './health.ts';

/** What kept an allocation from being healthy. */
export interface Shortfall {
  /** Tasks that had not run for long enough. */
  readonly tasks: readonly string[];
  readonly checks: readonly DeclaredCheck[];
}

export const blamingFailedTasks = (allocation: Allocation, now: Nanos): Allocation =>
  withReasons(allocation, now, ({ Failed }) => Failed && 'Unhealthy because of failed task');

export function blamingDeadline(allocation: Allocation, late: Shortfall, rule: HealthRule, now: Nanos): Allocation {
  const deadline = `by healthy_deadline of ${formatDuration(rule.HealthyDeadline)}`;
  const longEnough = `for min_healthy_time of ${formatDuration(rule.MinHealthyTime)} ${deadline}`;
  const mainTasks = groupOf(allocation).Tasks.flatMap(({ Name, Lifecycle }) => (Lifecycle ? [] : Name));
  return withReasons(allocation, now, ({ State }, name) => {
    if (late.tasks.includes(name)) return `Task not running ${State === 'running' ? longEnough : deadline}`;
    const culprit = late.checks.find(({ task, check }) => {
      const owner = task ?? check.TaskName;
      return owner ? owner === name : mainTasks.includes(name);
    });
    if (!culprit) return false;
    const { Status, Output = '' } = allocation.Checks?.[culprit.id] ?? {};
    const quote = Status === 'passing' ? '' : excerptOf(Output);
    const subject = `Check "${culprit.check.Name}" of service "${culprit.service.Name}"`;
    return `${subject} not passing ${longEnough}${quote && `: ${quote}`}`;
  });
}

function withReasons(
  allocation: Allocation,
  now: Nanos,
  reasonOf: (state: TaskState, task: string) => string | false,
): Allocation {
  if (!allocation.TaskStates) return allocation;
  const TaskStates = mapValues(allocation.TaskStates, (state, task) => {
    const message = reasonOf(state, task);
    if (!message) return state;
    const event = eventAt(now, {
      Type: ALLOC_UNHEALTHY,
      DisplayMessage: message,
      Message: message,
      Details: { message },
    });
    return { ...state, Events: withEvent(state.Events, event) };
  });
  return { ...allocation, TaskStates };
}
