import { closeSync, constants, ftruncateSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import type { LogStream } from '../../../model/allocations/logs.ts';
import { readJson } from '../../files.ts';
import { type LogFile, LogFiles } from '../../logs/log-files.ts';
import type { Run } from '../driver.ts';
import type { LogEntry } from './log-frames.ts';

/** The cursor is padded to this and overwritten in place: one small write, which needs no free space. */
const CURSOR_BYTES = 256;

/** How far the copy has come, both in the engine's log and in ours. */
interface Cursor {
  /** Of the last entry that was copied. */
  readonly time: string;
  /** How many entries with that very time were copied. */
  readonly entriesAtTime: number;
  readonly end: LogFile;
}

/**
 * Copies one stream from the engine's log to the task's, exactly once. The cursor is saved after each write, and
 * what lies beyond it is cut off at the start, so an agent that dies between the two leaves nothing doubled.
 */
export class LogCopy {
  readonly #run: Run;
  readonly #files: LogFiles;
  readonly #cursorFile: string;
  #cursor: Cursor;
  /** The engine starts again from an earlier time. Until it is past the cursor, this counts down the entries to drop. */
  #toSkipAtTime: number | undefined;

  constructor(run: Run, stream: LogStream) {
    this.#run = run;
    this.#files = new LogFiles(run.logs.folder, run.taskName, stream);
    this.#cursorFile = join(run.folder, `${stream}.cursor`);
    const end = this.#files.list().at(-1) ?? { index: 0, sizeBytes: 0 };
    this.#cursor = readJson<Cursor>(this.#cursorFile) ?? { time: '', entriesAtTime: 0, end };
    this.#toSkipAtTime = this.#cursor.entriesAtTime;
    this.#cutOffUnrecorded();
    this.#save(this.#cursor);
  }

  /** Empty if nothing has been copied. */
  get lastTime(): string {
    return this.#cursor.time;
  }

  /** Gives the number that were new. */
  append(entries: readonly LogEntry[]): number {
    const fresh = entries.filter((entry) => this.#isFresh(entry));
    if (fresh.length === 0) return 0;
    let { time, entriesAtTime } = this.#cursor;
    for (const entry of fresh) [time, entriesAtTime] = [entry.time, entry.time === time ? entriesAtTime + 1 : 1];
    const before = this.#cursor.end;
    const end = this.#write(before, Buffer.concat(fresh.map((entry) => entry.data)));
    this.#save({ time, entriesAtTime, end });
    if (end.index !== before.index) this.#files.prune(this.#run.logs);
    return fresh.length;
  }

  #isFresh({ time }: LogEntry): boolean {
    if (this.#toSkipAtTime === undefined) return true;
    if (time < this.#cursor.time || (time === this.#cursor.time && this.#toSkipAtTime-- > 0)) return false;
    // From here on all are new, even if the clock is set back.
    this.#toSkipAtTime = undefined;
    return true;
  }

  #write(from: LogFile, data: Buffer): LogFile {
    const { maxFileBytes } = this.#run.logs;
    let { index, sizeBytes } = from;
    for (let offset = 0; offset < data.length; ) {
      if (sizeBytes >= maxFileBytes) [index, sizeBytes] = [index + 1, 0];
      const length = Math.min(data.length - offset, maxFileBytes - sizeBytes);
      const written = this.#files.withFile(index, constants.O_CREAT | constants.O_WRONLY, (descriptor) =>
        writeSync(descriptor, data, offset, length, sizeBytes),
      );
      if (written === undefined) throw new Error(`${this.#files.nameOf(index)} is not a plain file in the log folder`);
      offset += written;
      sizeBytes += written;
    }
    return { index, sizeBytes };
  }

  #cutOffUnrecorded(): void {
    const { end } = this.#cursor;
    for (const { index, sizeBytes } of this.#files.list()) {
      if (index > end.index) rmSync(this.#files.pathOf(index));
      if (index !== end.index || sizeBytes <= end.sizeBytes) continue;
      this.#files.withFile(index, constants.O_WRONLY, (descriptor) => ftruncateSync(descriptor, end.sizeBytes));
    }
  }

  #save(cursor: Cursor): void {
    const descriptor = openSync(this.#cursorFile, constants.O_CREAT | constants.O_WRONLY);
    try {
      writeSync(descriptor, JSON.stringify(cursor).padEnd(CURSOR_BYTES), 0);
    } finally {
      closeSync(descriptor);
    }
    this.#cursor = cursor;
  }
}
