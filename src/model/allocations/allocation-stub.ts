import { liveHealthOf } from '../services/live-health.ts';
import type { Allocation, AllocationStub } from './allocation.ts';

export const NO_TRANSITION = {
  Migrate: null,
  Reschedule: null,
  ForceReschedule: null,
  NoShutdownDelay: null,
  MigrateDisablePlacement: null,
};

/** An allocation as a list shows it. Spreading `pick`s here would double the time of a long list. */
export const stubOf = (allocation: Allocation): AllocationStub => ({
  ID: allocation.ID,
  Name: allocation.Name,
  Namespace: allocation.Namespace,
  JobID: allocation.JobID,
  TaskGroup: allocation.TaskGroup,
  EvalID: allocation.EvalID,
  NodeID: allocation.NodeID,
  NodeName: allocation.NodeName,
  DesiredStatus: allocation.DesiredStatus,
  ClientStatus: allocation.ClientStatus,
  CreateIndex: allocation.CreateIndex,
  ModifyIndex: allocation.ModifyIndex,
  CreateTime: allocation.CreateTime,
  ModifyTime: allocation.ModifyTime,
  Stuck: allocation.Stuck,
  Waiting: allocation.Waiting,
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
