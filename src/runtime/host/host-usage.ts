import { realpathSync, statfsSync } from 'node:fs';
import os from 'node:os';
import type { Clock } from '../../base/clock.ts';
import { sumBy } from '../../base/collections.ts';
import type { DiskUsage, HostUsage } from '../../model/allocations/usage.ts';
import type { Platform } from '../../system/platform/platform.ts';
import { SAMPLING_TIME } from '../task/usage.ts';
import { sleep } from '../waiting.ts';
import { coreUsageBetween } from './core-usage.ts';
import type { HostFacts } from './facts.ts';

interface Host {
  readonly clock: Clock;
  readonly platform: Platform;
  readonly facts: HostFacts;
  readonly allocationsFolder: string;
}

export async function measureHostUsage({ clock, platform, facts, allocationsFolder }: Host): Promise<HostUsage> {
  const before = platform.coreTimes();
  await sleep(clock, SAMPLING_TIME);
  const cores = coreUsageBetween(before, platform.coreTimes(), facts.coreMhz);
  const disk = diskUsage(platform, realpathSync(allocationsFolder));
  const [total, available] = [os.totalmem(), os.freemem()];
  return {
    CPU: cores,
    CPUTicksConsumed: sumBy(cores, ({ TotalTicks }) => TotalTicks),
    Memory: { Total: total, Used: total - available, Free: available, Available: available },
    DiskStats: [disk],
    AllocDirStats: disk,
    DeviceStats: null,
    Uptime: Math.floor(os.uptime()),
    Timestamp: clock.now(),
  };
}

function diskUsage(platform: Platform, path: string): DiskUsage {
  const volume = platform.volumeOf(path);
  return { Device: volume?.device ?? '', Mountpoint: volume?.mountpoint ?? path, ...spaceAt(path) };
}

/** How full the file system that holds `path` is. */
export function spaceAt(path: string): Omit<DiskUsage, 'Device' | 'Mountpoint'> {
  const { bsize, blocks, bfree, bavail, files, ffree } = statfsSync(path);
  return {
    Size: blocks * bsize,
    Used: (blocks - bfree) * bsize,
    Available: bavail * bsize,
    UsedPercent: percent(blocks - bfree, blocks - bfree + bavail),
    InodesUsedPercent: percent(files - ffree, files),
  };
}

const percent = (part: number, whole: number): number => (whole > 0 ? (100 * part) / whole : 0);
