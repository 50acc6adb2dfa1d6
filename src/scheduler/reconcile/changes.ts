import type { Nanos } from '../../base/time.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import type { Allocation, RescheduleTracker } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';

/** Why an allocation is stopped, in the words of its `DesiredDescription`. */
export const STOPPED = {
  notNeeded: 'alloc not needed due to job update',
  updated: 'alloc is being updated due to job update',
  migrated: 'alloc is being migrated',
  drained: 'alloc not needed as node is tainted',
  lost: 'alloc is lost since its node is down',
  reconnected: 'alloc not needed since a disconnected node is back',
  rescheduled: 'alloc was rescheduled because it failed',
  stranded: 'alloc was moved because it could not start on its node',
} as const;

export type StopReason = keyof typeof STOPPED;

export interface Stop {
  readonly kind: 'stop';
  readonly allocation: Allocation;
  readonly reason: StopReason;
}

/** An allocation moves to the job's current version and keeps running. */
export interface InPlaceUpdate {
  readonly kind: 'update';
  readonly allocation: Allocation;
}

/** A failed allocation waits out its reschedule delay. */
export interface Delay {
  readonly kind: 'delay';
  readonly allocation: Allocation;
  readonly until: Nanos;
}

export interface Keep {
  readonly kind: 'keep';
  readonly allocation: Allocation;
}

/** A new allocation is wanted. */
export interface Placement {
  readonly kind: 'place';
  /** The current version, or an earlier one while the current one is not trusted. */
  readonly job: Job;
  readonly name: string;
  readonly isCanary?: boolean;
  /** The only node that will do. */
  readonly node?: Node;
  readonly previous?: Allocation | undefined;
  /** Set if `previous` is to stop for this, and so to be left alone if there is no place. */
  readonly stopsPrevious?: StopReason | undefined;
  readonly tracker?: RescheduleTracker;
}

export type Change = Stop | InPlaceUpdate | Delay | Keep | Placement;

/** What a deployment has to achieve in one group. */
export interface Goal {
  readonly total: number;
  readonly canaries: number;
}

export interface GroupChanges {
  readonly name: string;
  /** Placements come in order of urgency. */
  readonly changes: readonly Change[];
  /** Set if the group needs a deployment to start, or to alter its aim. */
  readonly goal?: Goal | undefined;
  /** Set for a group that runs on every node, if none has suited this version yet. */
  readonly suitsNoNode?: boolean;
}

/** What the reconciler needs to know of nodes. Choosing among them is not its business. */
export interface Terrain {
  isLost(allocation: Allocation): boolean;
  /** Its start is held up by a driver that does not answer. */
  hangs(allocation: Allocation): boolean;
  /** Down, disconnected or gone. */
  isSilent(nodeId: string): boolean;
  /** Those that take new work and suit the group, whether or not they have room. */
  nodesFor(job: Job, group: TaskGroup): readonly Node[];
  acceptsWork(nodeId: string): boolean;
  /** Whether an allocation may take the current version where it is. A yes counts towards `distinct_*` limits. */
  admit(allocation: Allocation, job: Job, group: TaskGroup): boolean;
}

export const stop = (allocation: Allocation, reason: StopReason): Stop => ({ kind: 'stop', allocation, reason });
export const keep = (allocation: Allocation): Keep => ({ kind: 'keep', allocation });
