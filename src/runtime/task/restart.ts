// A restart in place. It is noted in the task's record before anything is signalled, so any later agent completes it.

import { UserError } from '../../base/errors.ts';
import type { RestartRequest } from '../../model/allocations/restart.ts';
import { CHECK_RESTART_PREFIX } from '../../model/allocations/task-failure.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import type { ResolvedCheck } from '../checks/resolve-checks.ts';
import { restartSignaled } from './events.ts';
import { amendingRun, following, noting, type RecordChange, type RestartOrder } from './record.ts';

interface Restartable {
  readonly name: string;
  readonly state: TaskState;
}

/** The tasks that are to restart, and why. */
export interface Restart<Task> extends RestartOrder {
  readonly tasks: readonly Task[];
}

const isRunning = ({ state }: Restartable): boolean => state.State === 'running';

export const notMeantToRun = (): UserError =>
  new UserError('The allocation has ended or is being stopped, so it cannot be restarted.', { code: 'conflict' });

export const notRunning = (taskName: string | undefined): UserError =>
  new UserError(taskName ? `Task not running: ${taskName}` : 'None of its tasks is running.', { code: 'conflict' });

export function restartAskedFor<Task extends Restartable>(
  all: readonly Task[],
  { TaskName, AllTasks }: RestartRequest,
): Restart<Task> {
  const tasks = all.filter(
    (task) => (!TaskName || task.name === TaskName) && (isRunning(task) || (AllTasks && task.state.State === 'dead')),
  );
  if (tasks.length === 0) throw notRunning(TaskName);
  const subject = TaskName ? 'task' : AllTasks ? 'all tasks' : 'running tasks';
  return { tasks, reason: `User requested ${subject} to restart`, usesAttempt: false };
}

/** A group's check restarts the task that it names, or else all that run. */
export function restartForCheck<Task extends Restartable>(
  all: readonly Task[],
  { task, check }: ResolvedCheck,
): Restart<Task> {
  const owner = task ?? check.TaskName;
  return {
    tasks: all.filter((each) => isRunning(each) && (!owner || each.name === owner)),
    reason: `${CHECK_RESTART_PREFIX}check ${JSON.stringify(check.Name)} unhealthy`,
    usesAttempt: true,
  };
}

export const restartingAtOnce: RecordChange = (record, now) =>
  following({ kind: 'restart', reason: '', delay: 0, window: record.restartWindow })(record, now);

const reviving: RecordChange = (record, now) =>
  restartingAtOnce({ ...record, state: { ...record.state, State: 'pending', FinishedAt: null } }, now);

export const orderingRestart =
  ({ reason, usesAttempt }: RestartOrder): RecordChange =>
  (record, now) => {
    if (record.run?.restart) return record;
    const next = record.state.State === 'dead' ? reviving : amendingRun({ restart: { reason, usesAttempt } });
    return next(noting(restartSignaled(reason))(record, now), now);
  };
