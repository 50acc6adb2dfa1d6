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

export interface MountPoint {
  readonly path: string;
  /** Whether what is mounted beneath it in another mount namespace appears here too. */
  readonly isShared: boolean;
}

/** How long a core has spent on each kind of work, in any one unit. */
export interface CoreTimes {
  readonly user: number;
  readonly system: number;
  readonly idle: number;
}

/** By name, such as `cpu0`. */
export type Cores = ReadonlyMap<string, CoreTimes>;

/** All that differs between operating systems. A zombie is no process here. */
export interface Platform {
  /** Whether to try what only Linux has: namespaces, cgroups, iptables and util-linux. */
  readonly isLinux: boolean;
  /** Where in a user's home programs keep their state, on a system that does not follow XDG. */
  readonly stateFolderInHome: string | undefined;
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
  /** Whether `later` started within moments of `earlier`. Never so where `environmentOf` gives better evidence. */
  startedWith(earlier: ProcessIdentity, later: ProcessIdentity): boolean;
  /** The cgroups that a process is in, a line each. Empty if they cannot be read. */
  cgroupsOf(pid: number): string;
  /** The pid by which a process knows itself, which in a container is another. */
  innermostPidOf(pid: number): number | undefined;
  /** The file by which to join a process's network. */
  networkNamespaceOf(pid: number): string | undefined;
  /** A path that leads to an open folder, whatever happens to the folder's own. */
  pathOfOpenFolder(descriptor: number): string | undefined;
  /** The node attributes that Node.js cannot supply. */
  attributes(): Readonly<Record<string, string>>;
  /** The ids of the cores that the agent may run on, if the system tells. */
  allowedCores(): readonly number[] | undefined;
  /** How many descriptors this process may have. Node.js has already raised that as far as it can. */
  openFileLimit(): number;
  coreTimes(): Cores;
  /** In the order in which they were mounted. Empty where tasks mount nothing. */
  mountTable(): MountPoint[];
  volumeOf(path: string): Volume | undefined;
}

export const isRunning = (platform: Platform, { pid, startedAt }: ProcessIdentity): boolean =>
  platform.process(pid)?.startedAt === startedAt;
