import { pick } from '../../base/collections.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Capacity } from '../../model/allocations/allocated-resources.ts';
import type { AllocationRecord, AllocationStub } from '../../model/allocations/allocation.ts';
import type { JobStub } from '../../model/jobs/job-summary.ts';
import { capacityOf, type Node, type NodeStub } from '../../model/nodes/node.ts';

// What the dashboard keeps of a record: the part that a row of a list and the whole record in an event have in common.

const OF_ALLOCATION = [
  ...(['ID', 'Name', 'Namespace', 'JobID', 'TaskGroup', 'NodeID', 'NodeName', 'EvalID'] as const),
  ...(['DesiredStatus', 'ClientStatus', 'CreateIndex', 'CreateTime', 'ModifyTime'] as const),
];
const OF_SOME_ALLOCATIONS = [
  ...(['AllocatedResources', 'TaskStates', 'DeploymentStatus', 'NextAllocation'] as const),
  // A list tells the job's version, and an event the deployment.
  ...(['Stuck', 'Waiting', 'Health', 'JobVersion', 'DeploymentID'] as const),
];

export type WatchedAllocation = Pick<AllocationRecord, (typeof OF_ALLOCATION)[number]> &
  Partial<Pick<AllocationStub & Pick<AllocationRecord, 'DeploymentID'>, (typeof OF_SOME_ALLOCATIONS)[number]>>;

export const watchedAllocation = (allocation: WatchedAllocation): WatchedAllocation =>
  pick(allocation, ...OF_ALLOCATION, ...OF_SOME_ALLOCATIONS);

const OF_JOB = ['ID', 'Namespace', 'ParentID', 'Type', 'Priority', 'NodePool', 'Stop', 'Status', 'SubmitTime'] as const;

export type WatchedJob = Pick<JobStub, (typeof OF_JOB)[number] | 'Periodic' | 'ParameterizedJob'>;

export const watchedJob = (job: Job | JobStub): WatchedJob => ({
  ...pick(job, ...OF_JOB),
  Periodic: Boolean(job.Periodic),
  ParameterizedJob: Boolean(job.ParameterizedJob) && !('Dispatched' in job && job.Dispatched),
});

const OF_NODE = [
  ...(['ID', 'Name', 'Datacenter', 'NodePool', 'NodeClass'] as const),
  ...(['Status', 'SchedulingEligibility', 'Drain', 'LastDrain'] as const),
];

export interface WatchedNode extends Pick<NodeStub, (typeof OF_NODE)[number]> {
  /** What it offers to jobs in all. */
  readonly capacity: Capacity | undefined;
}

export function watchedNode(node: Node | NodeStub): WatchedNode {
  const { NodeResources, ReservedResources } = node;
  return {
    ...pick(node, ...OF_NODE),
    capacity: NodeResources && ReservedResources ? capacityOf({ NodeResources, ReservedResources }) : undefined,
  };
}
