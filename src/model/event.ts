import type { Job } from '../jobspec/types.ts';
import type { AclPolicy, AclRole, AclToken } from './acl.ts';
import type { AllocationRecord } from './allocation.ts';
import type { CsiVolumeInUse } from './csi-volume.ts';
import type { Deployment } from './deployment.ts';
import type { Evaluation } from './evaluation.ts';
import type { HostVolume } from './host-volume.ts';
import type { Node } from './node.ts';
import type { ServiceRegistration } from './service.ts';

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
