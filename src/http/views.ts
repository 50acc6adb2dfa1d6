// What the API shows of the stored records.

import { mapValues, sumBy } from '../base/collections.ts';
import type { Job } from '../jobspec/types.ts';
import type { AllocatedResources, AllocatedTaskResources } from '../model/allocated-resources.ts';
import type { Allocation, AllocationStub } from '../model/allocation.ts';
import type { JobStub, JobSummary } from '../model/job-summary.ts';
import { liveHealthOf, withLiveHealth } from '../model/live-health.ts';
import type { Node, NodeStub } from '../model/node.ts';
import type { ApiRequest } from './request.ts';

const pick = <Row, const Key extends keyof Row>(row: Row, ...keys: Key[]): Pick<Row, Key> =>
  Object.fromEntries(keys.map((key) => [key, row[key]])) as Pick<Row, Key>;

export const jobStub = (job: Job, summary: JobSummary, request: ApiRequest): JobStub => ({
  ...pick(job, 'ID', 'ParentID', 'Name', 'Namespace', 'NodePool', 'Datacenters', 'Type', 'Priority', 'Multiregion'),
  ...pick(job, 'Stop', 'Status', 'StatusDescription', 'SubmitTime', 'CreateIndex', 'ModifyIndex', 'JobModifyIndex'),
  Periodic: job.Periodic !== null,
  ParameterizedJob: job.ParameterizedJob !== null,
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

const NO_TRANSITION = {
  Migrate: null,
  Reschedule: null,
  ForceReschedule: null,
  NoShutdownDelay: null,
  MigrateDisablePlacement: null,
};

export const allocationStub = (allocation: Allocation, request: ApiRequest): AllocationStub => ({
  ...pick(allocation, 'ID', 'Name', 'Namespace', 'JobID', 'TaskGroup', 'EvalID', 'NodeID', 'NodeName'),
  ...pick(allocation, 'DesiredStatus', 'ClientStatus', 'CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'),
  ...pick(allocation, 'Stuck', 'Waiting'),
  Health: liveHealthOf(allocation),
  JobType: allocation.Job.Type,
  JobVersion: allocation.Job.Version,
  DesiredDescription: allocation.DesiredDescription ?? '',
  DesiredTransition: { ...NO_TRANSITION, ...allocation.DesiredTransition },
  ClientDescription: allocation.ClientDescription ?? '',
  TaskStates: request.flag('task_states') === false ? null : (allocation.TaskStates ?? null),
  DeploymentStatus: allocation.DeploymentStatus ?? null,
  NextAllocation: allocation.NextAllocation ?? '',
  RescheduleTracker: allocation.RescheduleTracker ?? null,
  FollowupEvalID: allocation.FollowupEvalID ?? '',
  PreemptedAllocations: allocation.PreemptedAllocations ?? null,
  PreemptedByAllocation: allocation.PreemptedByAllocation ?? '',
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
