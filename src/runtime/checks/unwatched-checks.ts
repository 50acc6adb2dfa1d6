import { fromTimestamp } from '../../base/time.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import { type CheckState, type CheckStates, checksOf } from '../../model/services/check.ts';

/**
 * The checks of the tasks that run, as they stand while nobody probes them: just after a start, and on the way to a
 * restart. Without these such a task would have no checks, and so pass for healthy.
 */
export function unwatchedChecks(allocation: Allocation, tasks: Readonly<Record<string, TaskState>>): CheckStates {
  const entries = checksOf(allocation).flatMap(({ id, check, service, task }): [string, CheckState][] => {
    const state = task === undefined ? undefined : tasks[task];
    if (state?.State !== 'running') return [];
    const Since = fromTimestamp(state.StartedAt) ?? 0;
    const names = { ServiceID: '', ServiceName: service.Name, Name: check.Name };
    return [[id, { ...names, Status: 'pending', Since, UpSince: null, Output: '' }]];
  });
  return Object.fromEntries(entries);
}
