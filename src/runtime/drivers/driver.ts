import type { Readable, Writable } from 'node:stream';
import type { Nanos } from '../../base/time.ts';
import type { Task } from '../../jobspec/types.ts';
import type { AllocatedPort, AllocatedTaskResources } from '../../model/allocations/allocated-resources.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { ContainerHealth } from '../../model/allocations/task-state.ts';
import type { ResourceUsage } from '../../model/allocations/usage.ts';
import type { StringMap } from '../../model/record.ts';
import type { TaskFolders } from '../folders.ts';
import type { LogSettings } from '../logs/log-files.ts';
import type { Resolvers } from '../network/resolvers.ts';

/** One start of one task. It is all that a driver needs to find the task again, so there is no handle to lose. */
export interface Run {
  readonly allocationId: string;
  readonly taskName: string;
  /** Counts the task's starts, from 1. */
  readonly number: number;
  /** For the driver's own files. It exists, and is removed after the run. */
  readonly folder: string;
  readonly logs: LogSettings;
  /** Aborts when the agent lets go. The driver then drops its timers and connections, and leaves the task alone. */
  readonly released: AbortSignal;
  /** Tells the operator what the driver is waiting for. */
  announce(message: string): void;
  /** True when the cluster is going down. A driver whose engine is not running then throws `DriverAway`. */
  mayPostpone(): boolean;
}

/** The run is left as it is, for the next agent to recover. */
export class DriverAway extends Error {
  override readonly name = 'DriverAway';
}

/** A folder or a file of the host that a task is to see. */
export interface Mount {
  readonly hostPath: string;
  readonly taskPath: string;
  readonly isReadOnly: boolean;
  readonly propagation: 'private' | 'host-to-task' | 'bidirectional';
  /** It is a block device, which a plain mount would show and not let the task open. */
  readonly isDevice?: boolean;
}

/** The network namespace that a group's tasks share. */
export interface GroupNetwork {
  /** The container that keeps it in being. */
  readonly holderId: string;
  readonly namespacePath: string;
  /** Empty under `mode = "none"`. */
  readonly address: string;
  readonly hostname: string;
  readonly hostsFile: string;
  readonly resolverFile: string;
}

/** A group's `dns`, with the DNS relay if the task has it, as lists and as a `resolv.conf`. */
export interface GroupResolvers extends Resolvers {
  readonly file: string;
  /** The task's `dns_servers` have been taken into account already. */
  readonly includesTasksOwn?: boolean;
}

/** Where a task can be reached without going through the host's ports. */
export interface OwnAddress {
  readonly ip: string;
  /** Whether its services are to have this address unless they say otherwise. */
  readonly isPreferred?: boolean;
  /** By the host's port that leads to each. */
  readonly innerPorts?: Readonly<Record<string, number>>;
}

export interface Launch {
  readonly allocation: Allocation;
  readonly task: Task;
  /** The task's `config`, interpolated. */
  readonly config: Readonly<Record<string, unknown>>;
  readonly environment: StringMap;
  readonly folders: TaskFolders;
  readonly resources: AllocatedTaskResources;
  readonly ports: readonly AllocatedPort[];
  readonly mounts: readonly Mount[];
  readonly network: GroupNetwork | undefined;
  readonly resolvers: GroupResolvers | undefined;
  /** Its namespace does not allow the `exec` driver. */
  readonly forbidsExec: boolean;
  /** Aborts when the task is no longer wanted, so that a long step such as a download can be given up. */
  readonly unwanted: AbortSignal;
}

export interface TaskExit {
  readonly code: number;
  /** Zero if no signal is known to have ended it. */
  readonly signal: number;
  readonly message?: string;
  readonly isOutOfMemory?: boolean;
}

/** Counters since the task started, and its memory now. */
export interface UsageSample {
  readonly time: Nanos;
  readonly userCpu: Nanos;
  readonly systemCpu: Nanos;
  readonly throttled?: { readonly periods: number; readonly time: Nanos };
  readonly memory: Partial<Omit<ResourceUsage['MemoryStats'], 'Measured'>>;
}

export interface TerminalSize {
  readonly rows: number;
  readonly columns: number;
}

export interface ExecRequest {
  readonly command: readonly string[];
  /** With a terminal, all output comes on `stdout`. */
  readonly terminal?: TerminalSize | undefined;
}

/** A command that runs beside a task, and sees what the task sees. */
export interface ExecSession {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves with its exit code. Its output may not have been read yet. */
  readonly exited: Promise<number>;
  resize(size: TerminalSize): void;
  kill(): void;
}

export type HealthNews = Omit<ContainerHealth, 'Since'>;

/** A run that has started, and may have ended. */
export interface RunningTask {
  /** Resolves with undefined if the task is gone and left no exit code. Rejects once the run is released. */
  readonly exited: Promise<TaskExit | undefined>;
  /** Looks now. If it has, `exited` is sure to resolve without a signal, though it may not have yet. */
  hasExited(): Promise<boolean>;
  /** Signals the task's first process, if it is still there. It need not go on trying once `abandoned` aborts. */
  signal(name: NodeJS.Signals, abandoned?: AbortSignal): Promise<void>;
  exec(launch: Launch, request: ExecRequest): Promise<ExecSession>;
  /** Only a container has one, and only on a network of its own. */
  ownAddress?(): Promise<OwnAddress | undefined>;
  /** Only a container has a health of its own. It is told whenever it may have changed. Resolves after the first look. */
  watchHealth?(tell: (news: HealthNews) => void): Promise<void>;
  /** Undefined if the task has ended. */
  sample(): Promise<UsageSample | undefined>;
  /** For output that reaches the log late: the part of `destroy` that takes as long as it needs, until `hurry` aborts. */
  catchUp?(hurry: AbortSignal): Promise<void>;
  /** Kills whatever is left of it, and resolves once that is gone and its last output is in the log. It keeps trying. */
  destroy(): Promise<void>;
}

export interface DriverHealth {
  readonly state: 'healthy' | 'unhealthy' | 'undetected';
  readonly description: string;
  /** Named without their `driver.NAME.` prefix. */
  readonly attributes?: StringMap;
}

export interface Driver {
  /** Sent to stop a task that names no `kill_signal`. */
  readonly stopSignal: NodeJS.Signals;
  /** What its tasks inherit from the agent. */
  readonly inheritedEnvironment: StringMap;
  /** The task's folders as the task itself sees them. */
  foldersSeenByTask(folders: TaskFolders): Omit<TaskFolders, 'root'>;
  /** What is known now. It does not wait. */
  health(): DriverHealth;
  /** If it throws, nothing was started. */
  start(run: Run, launch: Launch): Promise<RunningTask>;
  /**
   * Finds a run that an earlier agent began.
   * Undefined if it never started, or has vanished without an exit code. Nothing is left of it then.
   */
  recover(run: Run): Promise<RunningTask | undefined>;
}
