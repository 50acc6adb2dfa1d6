import { copyFileSync, fstatSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { inspect } from 'node:util';
import { LOG_LEVELS, type Log, type LogEntry, type LogLevel, logLine } from '../base/log.ts';
import { spelledOut } from '../base/words.ts';
import type { Home } from '../model/cluster/home.ts';

/** About 50,000 lines. The older file holds as much again. */
const LONGEST_LOG_BYTES = 8 * 2 ** 20;
const STANDARD_ERROR = 2;

type Sink = (line: string) => void;

/** Writes to the home's log file, and to standard error unless that is the same file, as a background agent's is. */
export function agentLog(home: Home, threshold: LogLevel): Log {
  const file = attempt(() => openSync(home.logFile, 'a', 0o600));
  const sinks = [
    ...(file === undefined ? [] : [boundedFile(file, home)]),
    ...(file !== undefined && isSameFile(file, STANDARD_ERROR) ? [] : [standardError()]),
  ];
  const followers = new Set<(entry: LogEntry) => void>();
  const write = (level: LogLevel, text: string): void => {
    const entry = { time: new Date().toISOString(), level, text: spelledOut(text) };
    for (const follower of followers) follower(entry);
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold)) return;
    for (const sink of sinks) sink(logLine(entry));
  };
  return {
    info: (message) => write('info', message),
    warn: (message) => write('warn', message),
    error: (message, error) => write('error', `${message}: ${inspect(error)}`),
    follow(listener) {
      followers.add(listener);
      return () => followers.delete(listener);
    },
  };
}

/** A full file is copied and emptied rather than renamed, so that a crash's last words on standard error land in it. */
function boundedFile(file: number, { logFile, olderLogFile }: Home): Sink {
  return (line) => {
    if (fstatSync(file).size >= LONGEST_LOG_BYTES) {
      attempt(() => copyFileSync(logFile, olderLogFile));
      attempt(() => ftruncateSync(file));
    }
    attempt(() => writeSync(file, line));
  };
}

function standardError(): Sink {
  process.stderr.on('error', () => {});
  return (line) => process.stderr.write(line);
}

function isSameFile(one: number, other: number): boolean {
  const [a, b] = [fstatSync(one), fstatSync(other)];
  return a.dev === b.dev && a.ino === b.ino;
}

/** A full disk, like a closed terminal, is no reason to stop running the cluster. */
function attempt<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}
