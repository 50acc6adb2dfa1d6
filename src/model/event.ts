import type { Job } from '../jobspec/types.ts';
import type { AclPolicy, AclRole, AclToken } from './access/acl.ts';
import type { AllocationRecord } from './allocations/allocation.ts';
import type { Deployment } from './jobs/deployment.ts';
import type { Node } from './nodes/node.ts';
import type { Evaluation } from './scheduling/evaluation.ts';
import type { ServiceRegistration } from './services/service.ts';
import type { CsiVolumeInUse } from './volumes/csi-volume.ts';
import type { HostVolume } from './volumes/host-volume.ts';

/** The record that each topic carries. */
export interface TopicRecords {
  readonly Job: Job;
  readonly Allocation: AllocationRecord;
  readonly Evaluation: Evaluation;
  readonly Deployment: Deployment;
  readonly Node: Node;
  readonly Service: ServiceRegistration;
  readonly HostVolume: HostVolume;
  readonly CSIVolume: CsiVolumeInUse;
  readonly ACLPolicy: AclPolicy;
  readonly ACLRole: AclRole;
  /** Its `SecretID` is empty. */
  readonly ACLToken: AclToken;
}

export type Topic = keyof TopicRecords;

export interface ClusterEvent {
  readonly Topic: Topic;
  readonly Type: string;
  readonly Key: string;
  /** Further keys that a subscription may match, such as the job's id. */
  readonly FilterKeys: readonly string[] | null;
  readonly Namespace: string;
  readonly Index: number;
  /** Holds the record under its topic's name, or as `Volume`. A job that was purged also has `Deleted`. */
  readonly Payload: Partial<
    Omit<TopicRecords, 'HostVolume' | 'CSIVolume'> & { readonly Volume: HostVolume | CsiVolumeInUse }
  > & {
    readonly Deleted?: boolean;
  };
}

/** One line of the event stream. An empty one is a heartbeat. */
export interface EventBatch {
  readonly Index?: number;
  readonly Events?: readonly ClusterEvent[];
}
