import { HOUR, type Nanos } from '../../base/time.ts';
import type { Indexed, StringMap } from '../record.ts';

/** What an operator writes of a pool. */
export interface NodePoolSpec {
  readonly Name: string;
  readonly Description: string;
  readonly Meta: StringMap | null;
  /** Zero means the default. Local nodes need no identity, so it is only kept. */
  readonly NodeIdentityTTL: Nanos;
  /** Nomad Enterprise has settings here. */
  readonly SchedulerConfiguration: {
    readonly SchedulerAlgorithm?: string;
    readonly MemoryOversubscriptionEnabled?: boolean | null;
  } | null;
}

/** A set of nodes that jobs can be confined to. */
export interface NodePool extends NodePoolSpec, Indexed {}

/** In a job, it stands for every node. No node is in it. */
export const ALL_NODES_POOL = 'all';

export const isPoolName = (name: string): boolean => /^[\w-]{1,128}$/.test(name);

export const plainPool = (Name: string, Description = ''): NodePoolSpec => ({
  Name,
  Description,
  Meta: null,
  NodeIdentityTTL: 24 * HOUR,
  SchedulerConfiguration: null,
});
