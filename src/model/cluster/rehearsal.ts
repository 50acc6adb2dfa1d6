// A rehearsal is a cluster that was copied from a real one, and whose nodes and tasks are simulated.

import { isTimestamp, type Timestamp } from '../../base/time.ts';
import type { Job } from '../../jobspec/types.ts';
import type { Namespace } from '../access/namespace.ts';
import type { Allocation } from '../allocations/allocation.ts';
import type { Deployment } from '../jobs/deployment.ts';
import type { Node } from '../nodes/node.ts';
import type { NodePool } from '../nodes/node-pool.ts';
import type { JobKey } from '../record.ts';
import type { SchedulerConfig } from '../scheduling/scheduler-config.ts';
import type { CsiVolume } from '../volumes/csi-volume.ts';
import type { HostVolume } from '../volumes/host-volume.ts';

export interface Rehearsal {
  /** The address that was read. */
  readonly Source: string;
  readonly Region: string;
  readonly ImportedAt: Timestamp;
}

/** What `cluster import` has read, with the secrets already stripped. Records keep the ids and indexes that they had. */
export interface ClusterCopy {
  readonly rehearsal: Rehearsal;
  /** No record has a higher one. */
  readonly index: number;
  readonly namespaces: readonly Namespace[];
  readonly nodePools: readonly NodePool[];
  readonly schedulerConfig: SchedulerConfig | undefined;
  readonly nodes: readonly Node[];
  readonly hostVolumes: readonly HostVolume[];
  readonly csiVolumes: readonly CsiVolume[];
  readonly jobs: readonly Job[];
  /** The latest of each job. */
  readonly deployments: readonly Deployment[];
  readonly allocations: readonly Allocation[];
  /** The jobs that the real scheduler had not finished with. */
  readonly unsettled: readonly JobKey[];
  /** What the copy lacks or cannot judge, in sentences. */
  readonly gaps: readonly string[];
}

/** On every answer of a rehearsal's agent. */
export const REHEARSAL_HEADER = 'x-nomadish-rehearsal';

export const encodeRehearsal = (rehearsal: Rehearsal): string => new URLSearchParams({ ...rehearsal }).toString();

export function decodeRehearsal(text: string): Rehearsal | undefined {
  const { Source, Region = '', ImportedAt = '' } = Object.fromEntries(new URLSearchParams(text));
  return Source && isTimestamp(ImportedAt) ? { Source, Region, ImportedAt } : undefined;
}
