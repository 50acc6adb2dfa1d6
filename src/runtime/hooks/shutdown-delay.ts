import type { Nanos } from '../../base/time.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import { waitingForShutdownDelay } from '../task/events.ts';
import type { AllocationHook, TaskHook } from './hook.ts';

export const unlessWaived = ({ DesiredTransition }: Allocation, delay: Nanos | null): Nanos =>
  DesiredTransition?.NoShutdownDelay ? 0 : (delay ?? 0);

export const groupShutdownDelayHook: AllocationHook = {
  name: 'shutdown delay',
  async prekill({ allocation, pause }) {
    const delay = unlessWaived(allocation, groupOf(allocation).ShutdownDelay);
    if (delay > 0) await pause(delay);
  },
};

export const taskShutdownDelayHook: TaskHook = {
  name: 'shutdown delay',
  async prekill({ allocation, task, emit, pause }) {
    const delay = unlessWaived(allocation, task.ShutdownDelay);
    if (delay <= 0) return;
    emit(waitingForShutdownDelay(delay));
    await pause(delay);
  },
};
