import type { Allocation, ClientStatus } from './allocation.ts';
import type { ServiceInstance } from './service.ts';
import type { TaskStates } from './task-state.ts';

export interface Assignment {
  readonly allocation: Allocation;
  /** False while an allocation that it replaces, or whose port it takes over, has yet to end. */
  readonly mayStart: boolean;
}

/** What the server tells a node: all of its allocations that have not ended, as of one index. */
export interface Assignments {
  readonly index: number;
  readonly assigned: readonly Assignment[];
}

/** What a node tells the server. It is the whole truth about one allocation, so sending it twice does no harm. */
export interface AllocationReport {
  readonly ID: string;
  readonly ClientStatus: ClientStatus;
  readonly ClientDescription: string;
  readonly TaskStates: TaskStates;
  readonly Services: readonly ServiceInstance[];
}
