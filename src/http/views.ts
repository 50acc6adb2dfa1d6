// What the API shows of the stored records.

import { mapValues, pick, remember, sumBy } from '../base/collections.ts';
import type { Job } from '../jobspec/types.ts';
import type { AllocatedResources, AllocatedTaskResources } from '../model/allocations/allocated-resources.ts';
import {
  type Allocation,
  type AllocationRecord,
  type AllocationStub,
  hasEnded,
} from '../model/allocations/allocation.ts';
import { NO_TRANSITION, stubOf } from '../model/allocations/allocation-stub.ts';
import type { JobStub, JobSummary } from '../model/jobs/job-summary.ts';
import type { Node, NodeStub } from '../model/nodes/node.ts';
import { withLiveHealth } from '../model/services/live-health.ts';
import { lasting } from './json-bytes.ts';
import type { ApiRequest } from './request.ts';
import { wireJob, wireNetworks } from './wire-jobs.ts';

export const jobStub = (job: Job, summary: JobSummary, request: ApiRequest): JobStub => ({
  ...pick(job, 'ID', 'ParentID', 'Name', 'Namespace', 'NodePool', 'Datacenters', 'Type', 'Priority', 'Multiregion'),
  ...pick(job, 'Stop', 'Status', 'StatusDescription', 'SubmitTime', 'CreateIndex', 'ModifyIndex', 'JobModifyIndex'),
  Periodic: job.Periodic !== null,
  ParameterizedJob: job.ParameterizedJob !== null && !job.Dispatched,
  JobSummary: summary,
  ...(request.flag('meta') && pick(job, 'Meta')),
});

export const nodeStub = (node: Node, request: ApiRequest): NodeStub => ({
  ...pick(node, 'ID', 'Name', 'Datacenter', 'NodeClass', 'NodePool', 'Drivers', 'Status', 'StatusDescription'),
  ...pick(node, 'SchedulingEligibility', 'Drain', 'LastDrain', 'CreateIndex', 'ModifyIndex'),
  HostVolumes: node.HostVolumes ?? {},
  Address: node.Attributes['unique.network.ip-address'] ?? '',
  Version: node.Attributes['nomad.version'] ?? '',
  ...(request.flag('os') && { Attributes: { 'os.name': node.Attributes['os.name'] ?? '' } }),
  ...(request.flag('resources') && pick(node, 'NodeResources', 'ReservedResources')),
});

const liveStubs = new WeakMap<Allocation, AllocationStub>();

export function allocationStub(
  allocation: Allocation,
  request: ApiRequest,
): Omit<AllocationStub, 'AllocatedResources'> {
  const stub = hasEnded(allocation)
    ? stubOf(allocation)
    : remember(liveStubs, allocation, () => lasting(stubOf(allocation)));
  const changes = {
    ...(request.flag('task_states') === false && { TaskStates: null }),
    ...(request.flag('resources') && { AllocatedResources: wireResources(allocation.AllocatedResources) }),
  };
  return Object.keys(changes).length > 0 ? { ...stub, ...changes } : stub;
}

export const wholeNode = (node: Node): object => ({
  ...node,
  HostVolumes: node.HostVolumes ?? {},
  HostNetworks: Object.keys(node.HostNetworks ?? {}).length > 0 ? node.HostNetworks : null,
  Links: {},
  SecretID: '',
  NodeMaxAllocs: 0,
  GCVolumesOnNodeGC: false,
});

export const wholeAllocation = (allocation: Allocation): object => ({
  ...withoutJob(withLiveHealth(allocation)),
  Job: wireJob(allocation.Job),
});

/** An allocation as the event stream has it. */
export const withoutJob = (allocation: AllocationRecord): object => ({
  ...allocation,
  Job: undefined,
  // A stored allocation refers to its job by this.
  JobModifyIndex: undefined,
  DesiredTransition: allocation.DesiredTransition && { ...NO_TRANSITION, ...allocation.DesiredTransition },
  AllocatedResources: wireResources(allocation.AllocatedResources),
  ...olderResources(allocation.AllocatedResources),
});

const wireResources = (resources: AllocatedResources): object => ({
  ...resources,
  Tasks: mapValues(resources.Tasks, (task) => ({ ...task, Networks: wireNetworks(task.Networks) })),
  Shared: { ...resources.Shared, Networks: wireNetworks(resources.Shared.Networks) },
});

/** Nomad's clients still read the older layout of an allocation's resources, so it is worked out for them. */
function olderResources({ Tasks, Shared }: AllocatedResources): object {
  const none = {
    CPU: 0,
    Cores: 0,
    MemoryMB: 0,
    MemoryMaxMB: 0,
    DiskMB: 0,
    IOPS: 0,
    SecretsMB: 0,
    Devices: null,
    NUMA: null,
  };
  const total = (amountOf: (task: AllocatedTaskResources) => number): number => sumBy(Object.values(Tasks), amountOf);
  const networks = [...(Shared.Networks ?? []), ...Object.values(Tasks).flatMap((task) => task.Networks ?? [])];
  return {
    Resources: {
      ...none,
      CPU: total(({ Cpu }) => Cpu.CpuShares),
      MemoryMB: total(({ Memory }) => Memory.MemoryMB),
      MemoryMaxMB: total(({ Memory }) => Memory.MemoryMaxMB || Memory.MemoryMB),
      DiskMB: Shared.DiskMB,
      Networks: networks.length > 0 ? wireNetworks(networks) : null,
    },
    SharedResources: { ...none, DiskMB: Shared.DiskMB, Networks: wireNetworks(Shared.Networks) },
    TaskResources: mapValues(Tasks, ({ Cpu, Memory, Networks }) => ({
      ...none,
      CPU: Cpu.CpuShares,
      ...Memory,
      Networks: wireNetworks(Networks),
    })),
  };
}
