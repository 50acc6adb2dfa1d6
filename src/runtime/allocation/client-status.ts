import type { AllocationReport } from '../../model/allocations/assignment.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';

/** An allocation has failed only once all its tasks have ended, since the server then gives its ports away. */
export function clientStatusOf(
  tasks: readonly Pick<TaskState, 'State' | 'Failed'>[],
): Pick<AllocationReport, 'ClientStatus' | 'ClientDescription'> {
  const isAny = (state: TaskState['State']): boolean => tasks.some(({ State }) => State === state);
  if (isAny('running')) return { ClientStatus: 'running', ClientDescription: 'Tasks are running' };
  if (isAny('pending')) return { ClientStatus: 'pending', ClientDescription: 'No tasks have started' };
  if (tasks.some(({ Failed }) => Failed)) return { ClientStatus: 'failed', ClientDescription: 'Failed tasks' };
  return { ClientStatus: 'complete', ClientDescription: 'All tasks have completed' };
}
