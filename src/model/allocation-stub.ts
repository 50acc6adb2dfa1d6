import { pick } from '../base/collections.ts';
import type { Allocation, AllocationStub } from './allocation.ts';
import { liveHealthOf } from './live-health.ts';

export const NO_TRANSITION = {
  Migrate: null,
  Reschedule: null,
  ForceReschedule: null,
  NoShutdownDelay: null,
  MigrateDisablePlacement: null,
};

/** An allocation as a list shows it. */
export const stubOf = (allocation: Allocation): AllocationStub => ({
  ...pick(allocation, 'ID', 'Name', 'Namespace', 'JobID', 'TaskGroup', 'EvalID', 'NodeID', 'NodeName'),
  ...pick(allocation, 'DesiredStatus', 'ClientStatus', 'CreateIndex', 'ModifyIndex', 'CreateTime', 'ModifyTime'),
  ...pick(allocation, 'Stuck', 'Waiting'),
  Health: liveHealthOf(allocation),
  JobType: allocation.Job.Type,
  JobVersion: allocation.Job.Version,
  DesiredDescription: allocation.DesiredDescription ?? '',
  DesiredTransition: { ...NO_TRANSITION, ...allocation.DesiredTransition },
  ClientDescription: allocation.ClientDescription ?? '',
  TaskStates: allocation.TaskStates ?? null,
  DeploymentStatus: allocation.DeploymentStatus ?? null,
  NextAllocation: allocation.NextAllocation ?? '',
  RescheduleTracker: allocation.RescheduleTracker ?? null,
  FollowupEvalID: allocation.FollowupEvalID ?? '',
  PreemptedAllocations: allocation.PreemptedAllocations ?? null,
  PreemptedByAllocation: allocation.PreemptedByAllocation ?? '',
});
