// What the API shows of the stored records.

import { mapValues, pick, sumBy } from '../base/collections.ts';
import type { Job } from '../jobspec/types.ts';
import type { AllocatedResources, AllocatedTaskResources } from '../model/allocated-resources.ts';
import type { Allocation, AllocationStub } from '../model/allocation.ts';
import { stubOf } from '../model/allocation-stub.ts';
import type { JobStub, JobSummary } from '../model/job-summary.ts';
import { withLiveHealth } from '../model/live-health.ts';
import type { Node, NodeStub } from '../model/node.ts';
import type { ApiRequest } from './request.ts';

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
  HostVolumes: node.HostVolumes ?? null,
  Address: node.Attributes['unique.network.ip-address'] ?? '',
  Version: node.Attributes['nomad.version'] ?? '',
  ...(request.flag('os') && { Attributes: { 'os.name': node.Attributes['os.name'] ?? '' } }),
  ...(request.flag('resources') && pick(node, 'NodeResources', 'ReservedResources')),
});

export const allocationStub = (allocation: Allocation, request: ApiRequest): AllocationStub => ({
  ...stubOf(allocation),
  ...(request.flag('task_states') === false && { TaskStates: null }),
  ...(request.flag('resources') && pick(allocation, 'AllocatedResources')),
});

/** Nomad's clients still read the older layout of an allocation's resources, so it is worked out for them. */
export const wholeAllocation = (allocation: Allocation): object => ({
  ...withLiveHealth(allocation),
  ...olderResources(allocation.AllocatedResources),
});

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
      Networks: networks.length > 0 ? networks : null,
    },
    SharedResources: { ...none, DiskMB: Shared.DiskMB, Networks: Shared.Networks },
    TaskResources: mapValues(Tasks, ({ Cpu, Memory, Networks }) => ({
      ...none,
      CPU: Cpu.CpuShares,
      ...Memory,
      Networks,
    })),
  };
}
