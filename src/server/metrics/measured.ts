// The figures that a node has to measure.

import type { Allocation } from '../../model/allocations/allocation.ts';
import type { AllocationUsage, HostUsage, ResourceUsage } from '../../model/allocations/usage.ts';
import { type Gauge, gauges } from '../../model/cluster/metric.ts';
import type { StringMap } from '../../model/record.ts';

const BYTES_PER_MB = 2 ** 20;

export const hostGauges = ({ CPU, Memory, DiskStats, Uptime }: HostUsage, labels: StringMap): Gauge[] => [
  ...gauges('client', labels, { uptime: Uptime }),
  ...gauges('client.host.memory', labels, {
    total: Memory.Total,
    used: Memory.Used,
    free: Memory.Free,
    available: Memory.Available,
  }),
  ...(CPU ?? []).flatMap(({ CPU: cpu, TotalPercent, User, System, Idle }) =>
    gauges(
      'client.host.cpu',
      { ...labels, cpu },
      { total: TotalPercent, total_percent: TotalPercent, user: User, system: System, idle: Idle },
    ),
  ),
  ...(DiskStats ?? []).flatMap((disk) =>
    gauges(
      'client.host.disk',
      { ...labels, disk: disk.Device },
      {
        size: disk.Size,
        used: disk.Used,
        available: disk.Available,
        used_percent: disk.UsedPercent,
        inodes_percent: disk.InodesUsedPercent,
      },
    ),
  ),
];

export const taskGauges = (allocation: Allocation, { Tasks }: AllocationUsage): Gauge[] =>
  Object.entries(Tasks).flatMap(([task, { ResourceUsage: usage }]) => {
    const labels = {
      host: allocation.NodeName,
      namespace: allocation.Namespace,
      job: allocation.JobID,
      task_group: allocation.TaskGroup,
      alloc_id: allocation.ID,
      task,
    };
    const given = allocation.AllocatedResources.Tasks[task];
    return [
      ...gauges('client.allocs.cpu', labels, { ...cpuFigures(usage), allocated: given?.Cpu.CpuShares }),
      ...gauges('client.allocs.memory', labels, {
        ...memoryFigures(usage),
        allocated: given && given.Memory.MemoryMB * BYTES_PER_MB,
        max_allocated: given?.Memory.MemoryMaxMB ? given.Memory.MemoryMaxMB * BYTES_PER_MB : undefined,
      }),
    ];
  });

const cpuFigures = ({ CpuStats: cpu }: ResourceUsage): Record<string, number> => ({
  total_percent: cpu.Percent,
  total_ticks: cpu.TotalTicks,
  user: cpu.UserMode,
  system: cpu.SystemMode,
  throttled_periods: cpu.ThrottledPeriods,
  throttled_time: cpu.ThrottledTime,
});

/** One that the driver cannot measure is left out, rather than given as zero. */
function memoryFigures({ MemoryStats: memory }: ResourceUsage): Record<string, number | undefined> {
  const ifMeasured = (name: string, bytes: number): number | undefined =>
    memory.Measured?.includes(name) ? bytes : undefined;
  return {
    rss: ifMeasured('RSS', memory.RSS),
    cache: ifMeasured('Cache', memory.Cache),
    swap: ifMeasured('Swap', memory.Swap),
    usage: ifMeasured('Usage', memory.Usage),
    max_usage: ifMeasured('Max Usage', memory.MaxUsage),
  };
}
