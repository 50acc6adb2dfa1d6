import type { Nanos } from '../../base/time.ts';

/** `Measured` names the figures that the driver could take. The others are zero. */
export interface ResourceUsage {
  readonly CpuStats: {
    readonly Percent: number;
    readonly UserMode: number;
    readonly SystemMode: number;
    /** In MHz. */
    readonly TotalTicks: number;
    readonly ThrottledPeriods: number;
    readonly ThrottledTime: number;
    readonly Measured: readonly string[] | null;
  };
  /** In bytes. */
  readonly MemoryStats: {
    readonly RSS: number;
    readonly Cache: number;
    readonly Swap: number;
    readonly MappedFile: number;
    readonly Usage: number;
    readonly MaxUsage: number;
    readonly KernelUsage: number;
    readonly KernelMaxUsage: number;
    readonly Measured: readonly string[] | null;
  };
  readonly DeviceStats: readonly never[] | null;
}

export interface TaskUsage {
  readonly ResourceUsage: ResourceUsage;
  readonly Pids: null;
  readonly Timestamp: Nanos;
}

export interface AllocationUsage {
  /** The sum over its running tasks. */
  readonly ResourceUsage: ResourceUsage;
  readonly Tasks: Readonly<Record<string, TaskUsage>>;
  readonly Timestamp: Nanos;
}

export interface DiskUsage {
  readonly Device: string;
  readonly Mountpoint: string;
  readonly Size: number;
  readonly Used: number;
  readonly Available: number;
  readonly UsedPercent: number;
  readonly InodesUsedPercent: number;
}

/** Percentages of one core's time. */
export interface CoreUsage {
  readonly CPU: string;
  readonly User: number;
  readonly System: number;
  readonly Idle: number;
  readonly TotalPercent: number;
  /** The same in MHz. */
  readonly TotalTicks: number;
}

export interface HostUsage {
  readonly CPU: readonly CoreUsage[] | null;
  readonly CPUTicksConsumed: number;
  readonly Memory: { readonly Total: number; readonly Used: number; readonly Free: number; readonly Available: number };
  readonly DiskStats: readonly DiskUsage[] | null;
  readonly AllocDirStats: DiskUsage;
  readonly DeviceStats: null;
  /** In seconds. */
  readonly Uptime: number;
  readonly Timestamp: Nanos;
}

/** Nomad answers with zeros for an allocation that it has not measured. */
export const isUnmeasured = ({ Timestamp }: AllocationUsage): boolean => Timestamp === 0;
