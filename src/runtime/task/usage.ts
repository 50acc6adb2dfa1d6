import type { Clock } from '../../base/clock.ts';
import { sumBy } from '../../base/collections.ts';
import { MILLISECOND, type Nanos, SECOND } from '../../base/time.ts';
import type { AllocationUsage, ResourceUsage, TaskUsage } from '../../model/allocations/usage.ts';
import type { RunningTask, UsageSample } from '../drivers/driver.ts';
import { sleep } from '../waiting.ts';

/** A rate takes two samples. Kernels count CPU time in steps of 10 ms, so a shorter gap would be too coarse. */
export const SAMPLING_TIME: Nanos = 200 * MILLISECOND;
/** A sample that is older than this says too little of the present. */
const LONGEST_GAP: Nanos = 10 * SECOND;

const lastSamples = new WeakMap<RunningTask, { readonly sample: UsageSample; readonly takenAt: Nanos }>();

/** Whoever keeps asking gets the rate since the last time, which is finer and needs no wait. */
async function firstSample(task: RunningTask, clock: Clock): Promise<UsageSample | undefined> {
  const last = lastSamples.get(task);
  const gap = clock.elapsed() - (last?.takenAt ?? -Infinity);
  if (last && gap >= SAMPLING_TIME && gap <= LONGEST_GAP) return last.sample;
  const sample = await task.sample();
  await sleep(clock, SAMPLING_TIME);
  return sample;
}

/** Nothing is measured until someone asks. Undefined if the task ends meanwhile. */
export async function measureTask(task: RunningTask, clock: Clock, coreMhz: number): Promise<TaskUsage | undefined> {
  const before = await firstSample(task, clock);
  const after = await task.sample();
  if (!before || !after) return undefined;
  lastSamples.set(task, { sample: after, takenAt: clock.elapsed() });
  return { ResourceUsage: usageBetween(before, after, coreMhz), Pids: null, Timestamp: after.time };
}

function usageBetween(before: UsageSample, after: UsageSample, coreMhz: number): ResourceUsage {
  const elapsed = after.time - before.time;
  const percent = (kind: 'userCpu' | 'systemCpu'): number =>
    elapsed > 0 ? (100 * Math.max(0, after[kind] - before[kind])) / elapsed : 0;
  const [user, system] = [percent('userCpu'), percent('systemCpu')];
  return {
    CpuStats: {
      Percent: user + system,
      UserMode: user,
      SystemMode: system,
      TotalTicks: ((user + system) / 100) * coreMhz,
      ThrottledPeriods: after.throttled?.periods ?? 0,
      ThrottledTime: after.throttled?.time ?? 0,
      Measured: ['System Mode', 'User Mode', 'Percent', ...(after.throttled ? THROTTLING_FIGURES : [])],
    },
    MemoryStats: {
      ...NO_USAGE.MemoryStats,
      ...after.memory,
      Measured: Object.keys(after.memory).map((name) => name.replace('MaxUsage', 'Max Usage')),
    },
    DeviceStats: null,
  };
}

const THROTTLING_FIGURES = ['Throttled Periods', 'Throttled Time'];

const NO_USAGE: ResourceUsage = {
  CpuStats: {
    Percent: 0,
    UserMode: 0,
    SystemMode: 0,
    TotalTicks: 0,
    ThrottledPeriods: 0,
    ThrottledTime: 0,
    Measured: null,
  },
  MemoryStats: {
    RSS: 0,
    Cache: 0,
    Swap: 0,
    MappedFile: 0,
    Usage: 0,
    MaxUsage: 0,
    KernelUsage: 0,
    KernelMaxUsage: 0,
    Measured: null,
  },
  DeviceStats: [],
};

export function totalUsage(tasks: Readonly<Record<string, TaskUsage>>, now: Nanos): AllocationUsage {
  const usages = Object.values(tasks).map((task) => task.ResourceUsage);
  return {
    ResourceUsage: {
      CpuStats: sumFigures(
        NO_USAGE.CpuStats,
        usages.map((usage) => usage.CpuStats),
      ),
      MemoryStats: sumFigures(
        NO_USAGE.MemoryStats,
        usages.map((usage) => usage.MemoryStats),
      ),
      DeviceStats: [],
    },
    Tasks: tasks,
    Timestamp: now,
  };
}

function sumFigures<Figures extends { readonly Measured: readonly string[] | null }>(
  zero: Figures,
  all: readonly Figures[],
): Figures {
  if (all.length === 0) return zero;
  const sums = Object.keys(zero).map((name) => [name, sumBy(all, (one) => Number(one[name as keyof Figures]))]);
  return { ...Object.fromEntries(sums), Measured: [...new Set(all.flatMap((one) => one.Measured ?? []))] };
}
