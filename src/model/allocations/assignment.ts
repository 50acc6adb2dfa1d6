import type { CheckStates } from '../services/check.ts';
import type { NetworkStatus } from '../services/network.ts';
import type { ServiceInstance } from '../services/service.ts';
import type { NodeVolume } from '../volumes/host-volume.ts';
import type { Allocation, ClientStatus } from './allocation.ts';
import type { Inheritance } from './inheritance.ts';
import type { Stuck } from './stuck.ts';
import type { TaskStates } from './task-state.ts';

export interface Assignment {
  readonly allocation: Allocation;
  /** False while it waits for what another allocation has yet to let go of. */
  readonly mayStart: boolean;
  /** Those of its node's that it asks for. */
  readonly hostVolumes?: readonly NodeVolume[];
  /** The folders of those that it asks for, each named by its volume's id. */
  readonly csiVolumes?: readonly NodeVolume[];
  /** Its namespace does not allow `exec`, so a Connect proxy must not have that driver's view of the host either. */
  readonly forbidsExec?: boolean;
  /** Judged at the same index as `mayStart`, and only once that is true. */
  readonly inheritance?: Inheritance | undefined;
}

/** What the server tells a node: all of its allocations that have not ended, as of one index. */
export interface Assignments {
  readonly index: number;
  readonly assigned: readonly Assignment[];
}

/** What a node tells the server. It is the whole truth about one allocation, so sending it twice does no harm. */
export interface AllocationReport {
  readonly ID: string;
  readonly ClientStatus: ClientStatus;
  readonly ClientDescription: string;
  readonly TaskStates: TaskStates;
  readonly Stuck?: Stuck;
  readonly Services: readonly ServiceInstance[];
  /** Absent if it runs none. */
  readonly Checks?: CheckStates;
  /** Absent while it is not known. */
  readonly NetworkStatus?: NetworkStatus | undefined;
}
