import type { Nanos } from '../base/time.ts';
import type { Changes } from '../state/changes.ts';
import type { Tables } from '../state/tables.ts';

/** One write in progress. */
export interface Transaction extends Tables {
  readonly index: number;
  readonly now: Nanos;
  /** What it has changed so far. */
  readonly changes: Changes;
  newId(): string;
}

/** Why a write was made. These are the event types of Nomad's stream. */
export type Cause =
  | 'JobRegistered'
  | 'JobDeregistered'
  | 'JobBatchDeregistered'
  | 'EvaluationUpdated'
  | 'PlanResult'
  | 'AllocationUpdated'
  | 'AllocationUpdateDesiredStatus'
  | 'DeploymentStatusUpdate'
  | 'DeploymentPromotion'
  | 'DeploymentAllocHealth'
  | 'NodeRegistration'
  | 'NodeDeregistration'
  | 'NamespaceUpserted'
  | 'NamespaceDeleted'
  | 'NodePoolUpserted'
  | 'NodePoolDeleted'
  | 'HostVolumeRegistered'
  | 'HostVolumeDeleted'
  | 'CSIVolumeRegistered'
  | 'CSIVolumeDeregistered'
  | 'CSIVolumeClaim'
  | 'NodeEligibility'
  | 'NodeDrain'
  | 'NodeStreamEvent'
  | 'ACLPolicyUpserted'
  | 'ACLPolicyDeleted'
  | 'ACLRoleUpserted'
  | 'ACLRoleDeleted'
  | 'ACLTokenUpserted'
  | 'ACLTokenDeleted'
  | 'VariableUpserted'
  | 'VariableDeleted'
  | 'SettingChanged';
