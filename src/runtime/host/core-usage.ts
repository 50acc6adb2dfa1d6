import type { CoreUsage } from '../../model/allocations/usage.ts';
import type { Cores, CoreTimes } from '../../system/platform/platform.ts';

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
