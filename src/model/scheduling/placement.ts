import type { Nanos } from '../../base/time.ts';
import type { Resources } from '../../jobspec/types.ts';
import type { JobKey } from '../record.ts';

type Counts = Readonly<Record<string, number>>;

export interface NodeScore {
  readonly NodeID: string;
  readonly NormScore: number;
  readonly Scores: Counts;
}

/** How the scheduler came to choose a node, or to find none. */
export interface PlacementMetrics {
  readonly NodePool: string;
  readonly NodesInPool: number;
  /** By datacenter. */
  readonly NodesAvailable: Counts | null;
  readonly NodesEvaluated: number;
  readonly NodesFiltered: number;
  readonly ClassFiltered: Counts | null;
  readonly ConstraintFiltered: Counts | null;
  readonly NodesExhausted: number;
  readonly ClassExhausted: Counts | null;
  readonly DimensionExhausted: Counts | null;
  readonly QuotaExhausted: readonly string[] | null;
  readonly ResourcesExhausted: Readonly<Record<string, Resources>> | null;
  readonly ScoreMetaData: readonly NodeScore[] | null;
  readonly Scores: null;
  readonly AllocationTime: Nanos;
  /** How many more allocations of the group failed in the same way. */
  readonly CoalescedFailures: number;
}

/** Why each group could not be placed. */
export type PlacementFailures = Readonly<Record<string, PlacementMetrics>>;

/** What a plan does to one group, as counts of allocations. */
export interface DesiredUpdates {
  readonly Place: number;
  readonly Stop: number;
  readonly Ignore: number;
  readonly InPlaceUpdate: number;
  readonly DestructiveUpdate: number;
  readonly Canary: number;
  readonly Migrate: number;
  readonly Preemptions: number;
  readonly RescheduleNow: number;
  readonly RescheduleLater: number;
  readonly Disconnect: number;
  readonly Reconnect: number;
}

/** An allocation of another job that a plan evicts. */
export interface PreemptedAllocation extends JobKey {
  readonly ID: string;
  readonly Name: string;
  readonly JobType: string;
  readonly TaskGroup: string;
  readonly NodeID: string;
  readonly NodeName: string;
}

export interface PlanAnnotations {
  readonly DesiredTGUpdates: Readonly<Record<string, DesiredUpdates>> | null;
  readonly PreemptedAllocs: readonly PreemptedAllocation[] | null;
}
