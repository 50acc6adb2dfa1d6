import type { Readable, Writable } from 'node:stream';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { WindowSize } from '../../model/allocations/exec.ts';
import type { FileChunk, FileInfo, FileRequest } from '../../model/allocations/files.ts';
import type { LogChunk, LogRequest } from '../../model/allocations/logs.ts';
import type { RestartRequest } from '../../model/allocations/restart.ts';
import type { AllocationUsage, HostUsage } from '../../model/allocations/usage.ts';
import type { DynamicMeta, NodeMeta } from '../../model/nodes/node-meta.ts';
import type { CheckResults } from '../../model/services/check.ts';
import type { CsiController } from '../../model/volumes/csi-calls.ts';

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
  files(allocation: Allocation): AllocationFiles;
  /** Without a task, it signals all that run. */
  signalTasks(allocation: Allocation, task: string | undefined, signalName: string): Promise<void>;
  exec(allocation: Allocation, task: string, request: CommandRequest): Promise<RunningCommand>;
  /** Undefined unless a healthy one runs on this node. */
  csiController(pluginId: string): CsiController | undefined;
  /**
   * Resolves once no task of the allocation runs, and its mounts of these CSI volumes are undone.
   * Rejects with the reason if that cannot be done now, as when their plugin is away. It is safe to repeat.
   */
  releaseVolumes(allocationId: string, volumeIds: readonly string[]): Promise<void>;
}

/** Paths start at the allocation's folder. */
export interface AllocationFiles {
  list(path: string): Promise<FileInfo[]>;
  stat(path: string): FileInfo;
  read(request: FileRequest, signal: AbortSignal): AsyncIterable<FileChunk>;
}

export interface CommandRequest {
  readonly command: readonly string[];
  readonly terminal: WindowSize | undefined;
}

export interface RunningCommand {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exited: Promise<number>;
  resize(size: WindowSize): void;
  kill(): void;
}
