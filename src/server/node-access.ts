import type { Allocation } from '../model/allocation.ts';
import type { CheckResults } from '../model/check.ts';
import type { LogChunk, LogRequest } from '../model/logs.ts';
import type { DynamicMeta, NodeMeta } from '../model/node-meta.ts';
import type { RestartRequest } from '../model/restart.ts';
import type { AllocationUsage, HostUsage } from '../model/usage.ts';

/** All that the server needs of a node. It serves allocations that have ended too. */
export interface NodeAccess {
  meta(): NodeMeta;
  /** Resolves once the node has registered with it. */
  setDynamicMeta(meta: DynamicMeta): Promise<void>;
  hostUsage(): Promise<HostUsage>;
  allocationUsage(allocation: Allocation): Promise<AllocationUsage>;
  allocationChecks(allocation: Allocation): CheckResults;
  /** Resolves when the tasks have been stopped, and are about to start again. */
  restartTasks(allocation: Allocation, request: RestartRequest): Promise<void>;
  readLogs(allocation: Allocation, request: LogRequest, signal: AbortSignal): AsyncIterable<LogChunk>;
}
