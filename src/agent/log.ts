import { inspect } from 'node:util';
import type { Log } from '../base/log.ts';
import { spelledOut } from '../base/words.ts';

export const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'off'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Writes to standard error, which for a background agent is its log file. */
export function standardErrorLog(threshold: LogLevel): Log {
  // A full disk or a closed terminal is no reason to stop running the cluster.
  process.stderr.on('error', () => {});
  const write = (level: LogLevel, text: string): void => {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold)) return;
    process.stderr.write(`${new Date().toISOString()} ${level.toUpperCase().padEnd(5)} ${spelledOut(text)}\n`);
  };
  return {
    info: (message) => write('info', message),
    warn: (message) => write('warn', message),
    error: (message, error) => write('error', `${message}: ${inspect(error)}`),
  };
}
