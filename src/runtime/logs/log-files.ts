import { closeSync, constants, fstatSync, lstatSync, openSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sumBy } from '../../base/collections.ts';
import { systemCodeOf } from '../../base/errors.ts';
import type { LogStream } from '../../model/allocations/logs.ts';
import { ifPresent, namesIn } from '../files.ts';
import { fileNameOf } from '../folders.ts';

export const LOG_STREAMS: readonly LogStream[] = ['stdout', 'stderr'];

/** A start may begin a new file. Short files are kept beyond `max_files`, so that a crash loop keeps its history. */
const MAX_EXTRA_FILES = 100;

export interface LogLimits {
  readonly isDisabled: boolean;
  readonly maxFiles: number;
  readonly maxFileBytes: number;
}

export interface LogSettings extends LogLimits {
  readonly folder: string;
}

export interface LogFile {
  readonly index: number;
  readonly sizeBytes: number;
}

/**
 * The files of one stream of one task: `TASK.stdout.0`, `TASK.stdout.1` and so on.
 * Tasks can write to their folder, so no link in it is ever followed.
 */
export class LogFiles {
  readonly #folder: string;
  readonly #prefix: string;

  constructor(folder: string, taskName: string, stream: LogStream) {
    this.#folder = folder;
    this.#prefix = `${fileNameOf(taskName)}.${stream}.`;
  }

  nameOf(index: number): string {
    return `${this.#prefix}${index}`;
  }

  /** Throws if the folder is gone, or is something else now. */
  pathOf(index: number): string {
    if (!lstatSync(this.#folder).isDirectory()) {
      throw Object.assign(new Error(`${this.#folder} is no longer a folder`), { code: 'ENOENT' });
    }
    return join(this.#folder, this.nameOf(index));
  }

  /** Oldest first. */
  list(): LogFile[] {
    return namesIn(this.#folder)
      .filter((name) => name.startsWith(this.#prefix) && /^(0|[1-9]\d{0,14})$/.test(name.slice(this.#prefix.length)))
      .map((name) => Number(name.slice(this.#prefix.length)))
      .sort((a, b) => a - b)
      .flatMap((index) => {
        const stats = ifPresent(() => lstatSync(this.pathOf(index)));
        return stats?.isFile() ? { index, sizeBytes: stats.size } : [];
      });
  }

  /** Lends the open file to `use`. Undefined if there is no plain file of that name. */
  withFile<Result>(index: number, flags: number, use: (descriptor: number) => Result): Result | undefined {
    let descriptor: number;
    try {
      descriptor = openSync(this.pathOf(index), flags | constants.O_NOFOLLOW | constants.O_NONBLOCK, 0o644);
    } catch (error) {
      if (['ENOENT', 'ELOOP', 'ENXIO', 'EISDIR'].includes(systemCodeOf(error) ?? '')) return undefined;
      throw error;
    }
    try {
      return fstatSync(descriptor).isFile() ? use(descriptor) : undefined;
    } finally {
      closeSync(descriptor);
    }
  }

  /** Removes the oldest files, so that the rest will fit in the limits even when the newest is full. */
  prune({ maxFiles, maxFileBytes }: LogLimits): void {
    const older = this.list().slice(0, -1);
    let olderBytes = sumBy(older, (file) => file.sizeBytes);
    for (const [removed, { index, sizeBytes }] of older.entries()) {
      if (olderBytes <= (maxFiles - 1) * maxFileBytes && older.length - removed < maxFiles + MAX_EXTRA_FILES) return;
      rmSync(this.pathOf(index), { force: true });
      olderBytes -= sizeBytes;
    }
  }
}
