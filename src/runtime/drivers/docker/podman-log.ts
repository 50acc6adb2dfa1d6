// Podman's API drops lines when it follows a log that is being written, so its file is read instead where that can be.

import { accessSync, constants, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { ifPresent } from '../../files.ts';
import { Bell } from '../../waiting.ts';
import { watchFolder } from '../../watch-folder.ts';
import { type LogEntry, sortable } from './log-frames.ts';

/** Far more than a line, which Podman cuts at 8 KiB. */
const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
const SPACE = 0x20;
const PARTIAL = 'P'.charCodeAt(0);

/** It is not if it is Docker's, or if Podman is in a virtual machine or is another user's. */
export function isReadablePodmanLog(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return basename(path) === 'ctr.log';
  } catch {
    return false;
  }
}

export interface LogRange {
  readonly follow: boolean;
  /** In Unix seconds. Some older entries may come too. */
  readonly since: number;
  readonly signal: AbortSignal;
}

export async function* podmanLogEntries(path: string, { follow, since, signal }: LogRange): AsyncGenerator<LogEntry[]> {
  let file = await open(path);
  let position = 0;
  const bell = new Bell();
  const stopWatching = watchFolder(dirname(path), bell.ring);
  signal.addEventListener('abort', bell.ring);
  try {
    for (;;) {
      signal.throwIfAborted();
      // A full file is replaced. That is looked for first, so that what was last written to it is still read.
      const [present, held] = [ifPresent(() => statSync(path)), await file.stat()];
      if (held.size < position) position = 0;
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(CHUNK_BYTES), position });
      const lines = buffer.subarray(0, buffer.subarray(0, bytesRead).lastIndexOf(NEWLINE) + 1);
      position += lines.length;
      if (lines.length > 0) {
        if (!endsBefore(lines, since)) yield entriesIn(lines);
      } else if (present && present.ino !== held.ino) {
        await file.close();
        [file, position] = [await open(path), 0];
      } else if (follow) await bell.wait();
      else return;
    }
  } finally {
    signal.removeEventListener('abort', bell.ring);
    stopWatching();
    await file.close();
  }
}

function endsBefore(lines: Buffer, unixSeconds: number): boolean {
  const start = lines.lastIndexOf(NEWLINE, -2) + 1;
  return Date.parse(lines.toString('latin1', start, lines.indexOf(SPACE, start))) < unixSeconds * 1000;
}

/** A line is `TIME STREAM F TEXT`, or has `P` if the container had not ended its own line. */
function entriesIn(lines: Buffer): LogEntry[] {
  const entries: LogEntry[] = [];
  let [lastWritten, time] = ['', ''];
  for (let start = 0, end = 0; start < lines.length; start = end) {
    end = lines.indexOf(NEWLINE, start) + 1;
    const space = lines.indexOf(SPACE, start);
    const mark = space + ' stdout '.length;
    const stream = lines.toString('latin1', space + 1, mark - 1);
    // A full disk can leave half a line.
    if (mark >= end || (stream !== 'stdout' && stream !== 'stderr')) continue;
    const written = lines.toString('latin1', start, space);
    if (written !== lastWritten && !Number.isNaN(Date.parse(written))) time = sortable(written);
    lastWritten = written;
    entries.push({ stream, time, data: lines.subarray(mark + 2, lines[mark] === PARTIAL ? end - 1 : end) });
  }
  return entries;
}
