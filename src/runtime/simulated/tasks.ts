// The life of tasks that do not exist. All of it follows from an allocation's record and the time.

import { fromTimestamp, type Nanos, SECOND, toTimestamp } from '../../base/time.ts';
import type { Task } from '../../jobspec/types.ts';
import { type Allocation, groupOf, isWanted } from '../../model/allocations/allocation.ts';
import { isMain, isPoststop } from '../../model/allocations/task-roles.ts';
import {
  eventAt,
  type Happening,
  type TaskState,
  type TaskStates,
  withEvent,
} from '../../model/allocations/task-state.ts';
import type { Node } from '../../model/nodes/node.ts';
import { isMeantToEnd } from '../allocation/lifecycle.ts';
import { killed, received, restartSignaled, terminated } from '../task/events.ts';
import { UNSTARTED } from '../task/record.ts';

/** Long enough to be seen running. */
const BATCH_RUN_TIME: Nanos = 2 * SECOND;

const started: Happening = {
  Type: 'Started',
  DisplayMessage: 'Task is simulated: nothing was started',
  Details: { simulated: 'true' },
};

const succeeded = terminated({ code: 0, signal: 0 });

export function taskStatesAt(allocation: Allocation, node: Node, now: Nanos): TaskStates {
  const isDone = now >= (finishTimeOf(allocation, node) ?? Infinity);
  const next = (task: Task, state: TaskState): TaskState => {
    if (state.State === 'dead') return state;
    if (!isWanted(allocation)) return ended(state, killed, now);
    if (isDone) return ended(state, succeeded, now);
    if (isPoststop(task)) return state;
    const running = state.State === 'running' ? state : begun(state, received, now);
    return !isMain(task) && isMeantToEnd(task, allocation.Job) ? ended(running, succeeded, now) : running;
  };
  return Object.fromEntries(
    groupOf(allocation).Tasks.map((task) => [task.Name, next(task, allocation.TaskStates?.[task.Name] ?? UNSTARTED)]),
  );
}

/**
 * When its batch work ends. Nobody knows how long the work that was under way at the import takes. So that keeps its
 * room until its node drains, which would end it by the deadline in any case.
 */
export function finishTimeOf(allocation: Allocation, node: Node | undefined): Nanos | undefined {
  const work = groupOf(allocation).Tasks.filter((task) => isMain(task) && isMeantToEnd(task, allocation.Job));
  const starts = work.flatMap(({ Name }) => {
    const state = allocation.TaskStates?.[Name];
    const isSimulated = state?.Events?.some(({ Details }) => Details?.simulated);
    return fromTimestamp(isSimulated ? state?.StartedAt : node?.DrainStrategy?.StartedAt) || [];
  });
  return starts.length > 0 ? Math.max(...starts) + BATCH_RUN_TIME : undefined;
}

export const restarted = (state: TaskState, now: Nanos): TaskState => ({
  ...begun(state, restartSignaled('User requested task to restart'), now),
  Restarts: state.Restarts + 1,
  LastRestart: toTimestamp(now),
});

const begun = (state: TaskState, cause: Happening, now: Nanos): TaskState => ({
  ...state,
  State: 'running',
  StartedAt: toTimestamp(now),
  Events: withEvent(withEvent(state.Events, eventAt(now, cause)), eventAt(now, started)),
});

const ended = (state: TaskState, how: Happening, now: Nanos): TaskState => ({
  ...state,
  State: 'dead',
  FinishedAt: toTimestamp(now),
  Events: withEvent(state.Events, eventAt(now, how)),
});
