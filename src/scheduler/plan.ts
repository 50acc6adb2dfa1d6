import type { Nanos } from '../base/time.ts';
import type { Job } from '../jobspec/types.ts';
import type { Allocation, AllocationRecord } from '../model/allocations/allocation.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import type { Node } from '../model/nodes/node.ts';
import type { PlacementFailures, PlanAnnotations } from '../model/scheduling/placement.ts';
import type { SchedulerConfig } from '../model/scheduling/scheduler-config.ts';
import type { Atlas } from './placement/atlas.ts';
import type { Ledger } from './placement/ledger.ts';
import type { VolumeView } from './placement/volumes.ts';
import type { Placement } from './reconcile/changes.ts';

/** An allocation of any job that has not ended, and so holds capacity and ports. */
export type Occupant = Pick<
  AllocationRecord,
  | ('ID' | 'Name' | 'NodeID' | 'NodeName' | 'Namespace' | 'JobID' | 'TaskGroup' | 'AllocatedResources')
  | ('DesiredStatus' | 'ClientStatus' | 'Stuck')
> & {
  /** Tells which volumes it uses. Only a job that asks for volumes needs to know. */
  readonly Job?: Job;
};

/** What the scheduler may know when it looks at one job. */
export interface JobView {
  /** Undefined once the job is purged. */
  readonly job: Job | undefined;
  /** The job's allocations, those that have ended included. Some may be of a purged job that had the same id. */
  readonly allocations: readonly Allocation[];
  /** The job's latest. */
  readonly deployment: Deployment | undefined;
  readonly nodes: readonly Node[];
  /** From a caller that plans often. It is ignored unless it is of these very `nodes`. */
  readonly atlas?: Atlas;
  /** A function, because only a plan that places something needs them. */
  readonly occupants: () => Iterable<Occupant>;
  /** The other jobs' occupants, from a caller that keeps count. It may be changed, and serves for one plan. */
  readonly ledgerOfOthers?: () => Ledger;
  /** Those of any job that have not ended on one node. Without this, nothing is preempted. */
  readonly allocationsOn?: (nodeId: string) => readonly Allocation[];
  /** Left out, volumes are judged by the nodes' records alone. */
  readonly volumes?: VolumeView | undefined;
  /** Left out, it is Nomad's default. */
  readonly config?: SchedulerConfig;
}

/** One run of the scheduler. Every id and port that it picks follows from `seed`. */
export interface Occasion {
  readonly evaluationId: string;
  readonly now: Nanos;
  readonly seed: string;
  /** The job's other evaluations that have yet to run. Without it, every follow-up is taken to be among them. */
  readonly awaitedIds?: ReadonlySet<string>;
}

/** A time at which the job must be looked at again, such as the end of a reschedule delay. */
export interface FollowUp {
  readonly evaluationId: string;
  readonly trigger: 'alloc-reschedule' | 'alloc-failure' | 'max-disconnect-timeout';
  readonly at: Nanos;
}

/** Whole records, ready to store. The server only adds indexes. */
export interface Plan {
  readonly created: readonly Allocation[];
  /** Stopped, evicted, updated in place, or linked to a replacement or follow-up. Each appears once. */
  readonly changed: readonly Allocation[];
  /** Created or changed, oldest first. */
  readonly deployments: readonly Deployment[];
  readonly followUps: readonly FollowUp[];
  readonly annotations: PlanAnnotations;
  readonly failures: PlacementFailures;
  /** For each group, how many allocations found no place. */
  readonly queued: Readonly<Record<string, number>>;
  /** For each group that has any, the first of them. */
  readonly firstUnplaced: ReadonlyMap<string, Placement>;
}
