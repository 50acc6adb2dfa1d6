import { fromTimestamp } from '../../../base/time.ts';
import type { UsageSample } from '../driver.ts';

export interface ContainerStats {
  readonly read: string;
  readonly cpu_stats: {
    readonly cpu_usage: { readonly usage_in_usermode: number; readonly usage_in_kernelmode: number };
    readonly throttling_data: { readonly throttled_periods: number; readonly throttled_time: number };
  };
  readonly memory_stats: {
    readonly usage?: number;
    readonly max_usage?: number;
    /** The kernel's own names, which differ between the versions of cgroups. */
    readonly stats?: Readonly<Record<string, number>>;
  };
}

/** Undefined for a container that has stopped, whose figures the engine gives as zeros. */
export function sampleOf({ read, cpu_stats: cpu, memory_stats: memory }: ContainerStats): UsageSample | undefined {
  const time = fromTimestamp(read);
  if (time === undefined) return undefined;
  const { rss, anon, cache, file, swap } = memory.stats ?? {};
  const figures = {
    RSS: rss ?? anon,
    Cache: cache ?? file,
    Swap: swap,
    Usage: memory.usage,
    MaxUsage: memory.max_usage,
  };
  return {
    time,
    userCpu: cpu.cpu_usage.usage_in_usermode,
    systemCpu: cpu.cpu_usage.usage_in_kernelmode,
    throttled: { periods: cpu.throttling_data.throttled_periods, time: cpu.throttling_data.throttled_time },
    memory: Object.fromEntries(Object.entries(figures).filter(([, bytes]) => bytes !== undefined)),
  };
}
