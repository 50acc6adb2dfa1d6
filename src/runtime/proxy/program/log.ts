import type { Log } from '../../../base/log.ts';

export type ProxyLog = Pick<Log, 'info' | 'warn'>;

export const QUIET_PERIOD_MS = 10_000;
export const MAX_WARNINGS_PER_PERIOD = 20;

/** Warnings come of traffic, so each is written once in a period, and at its end with the number of repeats. */
export function quietLog(out: (line: string) => void, err: (line: string) => void): ProxyLog {
  const stamped = (message: string): string => `${new Date().toISOString()} ${message}\n`;
  const repeats = new Map<string, number>();
  let unwritten = 0;

  function endPeriod(): void {
    for (const [message, count] of repeats) if (count > 0) err(stamped(`${message} (${count} more like it)`));
    if (unwritten > 0) err(stamped(`other warnings left out: ${unwritten}`));
    repeats.clear();
    unwritten = 0;
  }

  return {
    info: (message) => out(stamped(message)),
    warn(message) {
      if (repeats.size === 0) setTimeout(endPeriod, QUIET_PERIOD_MS).unref();
      const count = repeats.get(message);
      if (count === undefined && repeats.size >= MAX_WARNINGS_PER_PERIOD) unwritten += 1;
      else repeats.set(message, (count ?? -1) + 1);
      if (repeats.get(message) === 0) err(stamped(message));
    },
  };
}

export const prefixed = (log: ProxyLog, subject: string): ProxyLog => ({
  info: (message) => log.info(`${subject}: ${message}`),
  warn: (message) => log.warn(`${subject}: ${message}`),
});
