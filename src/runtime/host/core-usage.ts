import os from 'node:os';
import type { CoreUsage } from '../../model/usage.ts';
import { readText } from '../files.ts';

/** How long a core has spent on each kind of work, in any one unit. */
export interface CoreTimes {
  readonly user: number;
  readonly system: number;
  readonly idle: number;
}

/** By name, such as `cpu0`. */
export type Cores = ReadonlyMap<string, CoreTimes>;

/** Node's own figures leave out the time spent waiting for a disk, which would make a waiting core look busy. */
export function readCoreTimes(): Cores {
  const stat = readText('/proc/stat');
  if (stat) return coreTimesIn(stat);
  return new Map(
    os
      .cpus()
      .map(({ times: { user, nice, sys, irq, idle } }, index) => [
        `cpu${index}`,
        { user: user + nice, system: sys + irq, idle },
      ]),
  );
}

/** Linux moves time between idle and iowait after the fact, so either can go backwards. Their sum is steadier. */
export const coreTimesIn = (stat: string): Cores =>
  new Map(
    [...stat.matchAll(/^(cpu\d+) +(.*)$/gm)].map(([, name = '', counters = '']) => {
      const [user = 0, nice = 0, system = 0, idle = 0, iowait = 0, irq = 0, softirq = 0, steal = 0] = counters
        .split(' ')
        .map(Number);
      return [name, { user: user + nice, system: system + irq + softirq, idle: idle + iowait + steal }];
    }),
  );

/** A counter that stood still or went backwards counts as zero. */
export const coreUsageBetween = (before: Cores, after: Cores, coreMhz: number): CoreUsage[] =>
  [...after].map(([name, times]) => {
    const spent = (kind: keyof CoreTimes): number => Math.max(0, times[kind] - (before.get(name) ?? times)[kind]);
    const [user, system, idle] = [spent('user'), spent('system'), spent('idle')];
    const share = (part: number): number => part && (100 * part) / (user + system + idle);
    const TotalPercent = share(user + system);
    const TotalTicks = (TotalPercent / 100) * coreMhz;
    return { CPU: name, User: share(user), System: share(system), Idle: share(idle), TotalPercent, TotalTicks };
  });
