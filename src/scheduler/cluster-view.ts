import { groupBy } from '../base/collections.ts';
import type { Job } from '../jobspec/types.ts';
import type { Allocation } from '../model/allocations/allocation.ts';
import type { Deployment } from '../model/jobs/deployment.ts';
import type { Node } from '../model/nodes/node.ts';
import type { SchedulerConfig } from '../model/scheduling/scheduler-config.ts';
import type { VolumeView } from './placement/volumes.ts';
import type { JobView } from './plan.ts';

export interface JobStanding {
  readonly job: Job;
  /** Those that have ended included. */
  readonly allocations: readonly Allocation[];
  readonly deployment: Deployment | undefined;
}

/** A cluster, with some of its jobs in full. */
export interface ClusterView {
  readonly nodes: readonly Node[];
  readonly jobs: readonly JobStanding[];
  /** The allocations of all other jobs that have not ended. Of their jobs, only type and priority are known. */
  readonly bystanders: readonly Allocation[];
  readonly config?: SchedulerConfig;
  readonly volumes?: VolumeView;
  /** In words, what was left out because the scheduler cannot judge it. */
  readonly unjudged: readonly string[];
}

/** The parts of a job's view that tell of all jobs. */
export function surroundings(unended: () => Iterable<Allocation>): Pick<JobView, 'occupants' | 'allocationsOn'> {
  let byNode: ReadonlyMap<string, Allocation[]> | undefined;
  return {
    occupants: unended,
    allocationsOn(nodeId) {
      byNode ??= groupBy(unended(), ({ NodeID }) => NodeID);
      return byNode.get(nodeId) ?? [];
    },
  };
}
