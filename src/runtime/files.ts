import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { systemCodeOf } from '../base/errors.ts';

/** The result of `read`, or undefined if the file that it reads is not there. */
export function ifPresent<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

export const readText = (path: string): string | undefined => ifPresent(() => readFileSync(path, 'utf8'));

/** Starting a task looks for several files that are not there, and an exception costs far more than asking first. */
export const readUnlikely = (path: string): string | undefined =>
  statSync(path, { throwIfNoEntry: false }) && readText(path);

export const namesIn = (folder: string): string[] => ifPresent(() => readdirSync(folder)) ?? [];

/** Undefined if the file is missing, or was cut short by a power failure. */
export function readJson<Value>(path: string): Value | undefined {
  const text = readUnlikely(path);
  return text ? parseWhole(text) : undefined;
}

/** Undefined for JSON that was cut short. */
export function parseWhole<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whole or not at all, whenever the agent is killed. It is not synced: no task outlives the machine either. */
export function writeJson(path: string, value: unknown): void {
  writeFileSync(`${path}.new`, JSON.stringify(value), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
