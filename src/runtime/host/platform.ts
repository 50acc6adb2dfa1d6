import type { StringMap } from '../../model/record.ts';

export interface ProcessEntry {
  readonly pid: number;
  readonly parentPid: number;
  /** The pid of the process that `ownGroupPrefix`, or the like, made a leader of it. */
  readonly leaderPid: number;
  /** In the platform's own unit. With the pid it tells one process from any other since the machine booted. */
  readonly startedAt: number;
  readonly userCpuMs: number;
  readonly systemCpuMs: number;
  readonly residentBytes: number;
}

export type ProcessIdentity = Pick<ProcessEntry, 'pid' | 'startedAt'>;

export interface Volume {
  readonly device: string;
  readonly mountpoint: string;
}

/** All that differs between operating systems. A zombie is no process here. */
export interface Platform {
  /** Changes whenever the machine boots. */
  readonly bootId: string;
  /** Whether every address of 127.0.0.0/8 can be bound. */
  readonly hasManyLoopbacks: boolean;
  /** Put before a shell command, so that what it signals as its own group is only itself and its children. */
  readonly ownGroupPrefix: string;
  /** The programs that `ownGroupPrefix` needs. */
  readonly ownGroupPrograms: readonly string[];
  process(pid: number): ProcessEntry | undefined;
  processes(): Promise<ProcessEntry[]>;
  /** The `NAME=value` entries that a process was started with, or none if they cannot be read. */
  environmentOf(pid: number): readonly string[];
  /** The node attributes that Node.js cannot supply. */
  attributes(): StringMap;
  /** The ids of the cores that the agent may run on, if the system tells. */
  allowedCores(): readonly number[] | undefined;
  volumeOf(path: string): Volume | undefined;
}

export const isRunning = (platform: Platform, { pid, startedAt }: ProcessIdentity): boolean =>
  platform.process(pid)?.startedAt === startedAt;
