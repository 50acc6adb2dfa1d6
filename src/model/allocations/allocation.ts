import type { Nanos, Timestamp } from '../../base/time.ts';
import type { Job, TaskGroup } from '../../jobspec/types.ts';
import type { Indexed, JobKey } from '../record.ts';
import type { PlacementMetrics } from '../scheduling/placement.ts';
import type { CheckStates } from '../services/check.ts';
import type { LiveHealth } from '../services/live-health.ts';
import type { NetworkStatus } from '../services/network.ts';
import type { AllocatedResources } from './allocated-resources.ts';
import type { Stuck, Wait } from './stuck.ts';
import type { TaskStates } from './task-state.ts';

/** What the server wants. */
export type DesiredStatus = 'run' | 'stop' | 'evict';
/** What the node last saw. */
export type ClientStatus = 'pending' | 'running' | 'complete' | 'failed' | 'lost' | 'unknown';

/** Requests to the scheduler, which acts on them in the job's next evaluation. */
export interface DesiredTransition {
  readonly Migrate?: boolean | null;
  readonly Reschedule?: boolean | null;
  readonly ForceReschedule?: boolean | null;
  readonly NoShutdownDelay?: boolean | null;
  readonly MigrateDisablePlacement?: boolean | null;
}

export interface AllocationHealth {
  /** Null until it has been judged. */
  readonly Healthy: boolean | null;
  readonly Canary: boolean;
  readonly Timestamp: Timestamp | null;
  readonly ModifyIndex: number;
}

export interface RescheduleEvent {
  readonly RescheduleTime: Nanos;
  readonly PrevAllocID: string;
  readonly PrevNodeID: string;
  readonly Delay: Nanos;
}

export interface RescheduleTracker {
  readonly Events: readonly RescheduleEvent[] | null;
  readonly LastReschedule?: string;
}

/** A change of `ClientStatus` that came of a node's silence or its return. */
export interface AllocationState {
  readonly Field: 0;
  readonly Value: ClientStatus;
  readonly Time: Timestamp;
}

/** An allocation apart from its job. As in Nomad's JSON, a field that is empty is left out. */
export interface AllocationRecord extends Indexed, JobKey {
  readonly ID: string;
  /** `<job>.<group>[<index>]` */
  readonly Name: string;
  readonly TaskGroup: string;
  readonly EvalID: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly AllocatedResources: AllocatedResources;
  readonly Metrics: PlacementMetrics;
  readonly DesiredStatus: DesiredStatus;
  readonly DesiredDescription?: string;
  readonly DesiredTransition?: DesiredTransition;
  readonly ClientStatus: ClientStatus;
  readonly ClientDescription?: string;
  readonly TaskStates?: TaskStates;
  readonly NetworkStatus?: NetworkStatus;
  /** The ids of the registrations that `service delete` has taken out of the catalog. */
  readonly DeletedServices?: readonly string[];
  /** Oldest first. */
  readonly AllocStates?: readonly AllocationState[];
  /** Read it with `stuckOf`. */
  readonly Stuck?: Stuck;
  /** Takes the place of `Stuck` in the end, since that is when a reschedule delay began. */
  readonly WasStuckSince?: Nanos;
  /** Read it with `waitOf`: it stays on one that was stopped while it waited, and so never started. */
  readonly Waiting?: Wait;
  /** Not Nomad's, and left out of what the API shows. */
  readonly Checks?: CheckStates;
  /** Not Nomad's, and not stored: the API works it out, with `liveHealthOf`. */
  readonly Health?: LiveHealth;
  readonly DeploymentID?: string;
  readonly DeploymentStatus?: AllocationHealth;
  readonly PreviousAllocation?: string;
  readonly NextAllocation?: string;
  readonly RescheduleTracker?: RescheduleTracker;
  readonly FollowupEvalID?: string;
  readonly PreemptedAllocations?: readonly string[];
  readonly PreemptedByAllocation?: string;
  /** The last write that changed what the server wants of it. A node's reports leave this alone. */
  readonly AllocModifyIndex: number;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

/** `Job` is the version that the allocation runs: one object, shared by all that run it. */
export interface Allocation extends AllocationRecord {
  readonly Job: Job;
}

/** A row of an allocation list. */
export interface AllocationStub extends Indexed, JobKey {
  readonly ID: string;
  readonly Name: string;
  readonly TaskGroup: string;
  readonly EvalID: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly JobType: string;
  readonly JobVersion: number;
  /** Present with `?resources=true`. */
  readonly AllocatedResources?: AllocatedResources;
  readonly DesiredStatus: DesiredStatus;
  readonly DesiredDescription: string;
  readonly DesiredTransition: DesiredTransition;
  readonly ClientStatus: ClientStatus;
  readonly ClientDescription: string;
  readonly TaskStates: TaskStates | null;
  readonly Stuck?: Stuck;
  readonly Waiting?: Wait;
  readonly Health?: LiveHealth | undefined;
  readonly DeploymentStatus: AllocationHealth | null;
  readonly NextAllocation: string;
  readonly RescheduleTracker: RescheduleTracker | null;
  readonly FollowupEvalID: string;
  readonly PreemptedAllocations: readonly string[] | null;
  readonly PreemptedByAllocation: string;
  readonly CreateTime: Nanos;
  readonly ModifyTime: Nanos;
}

type Statuses = Pick<AllocationRecord, 'DesiredStatus' | 'ClientStatus'>;

/** Nothing of it runs any more, so it holds no port and no capacity. */
export const hasEnded = ({ ClientStatus }: Pick<Statuses, 'ClientStatus'>): boolean =>
  ClientStatus === 'complete' || ClientStatus === 'failed' || ClientStatus === 'lost';

/** It has ended and been replaced, so it has no bearing on what happens next. */
export const isHistory = (stub: AllocationStub): boolean => hasEnded(stub) && Boolean(stub.NextAllocation);

export const isWanted = ({ DesiredStatus }: Pick<Statuses, 'DesiredStatus'>): boolean => DesiredStatus === 'run';

/** Its node is disconnected, so it may or may not be running. It keeps its ports and capacity. */
export const isUnknown = ({ ClientStatus }: Pick<Statuses, 'ClientStatus'>): boolean => ClientStatus === 'unknown';

/** Wanted, and not known to have ended. */
export const mayBeLive = (allocation: Statuses): boolean => isWanted(allocation) && !hasEnded(allocation);

/** Wanted, and neither ended nor `unknown`. */
export const isLive = (allocation: Statuses): boolean => mayBeLive(allocation) && !isUnknown(allocation);

export const allocationName = (jobId: string, group: string, index: number): string => `${jobId}.${group}[${index}]`;

export const allocationIndex = ({ Name }: Pick<AllocationRecord, 'Name'>): number =>
  Number.parseInt(Name.slice(Name.lastIndexOf('[') + 1), 10);

export function groupOf({ Job, TaskGroup }: Pick<Allocation, 'Job' | 'TaskGroup'>): TaskGroup {
  const group = Job.TaskGroups.find(({ Name }) => Name === TaskGroup);
  if (!group) throw new Error(`version ${Job.Version} of job ${Job.ID} has no group ${TaskGroup}`);
  return group;
}
