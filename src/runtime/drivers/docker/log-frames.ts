import type { LogStream } from '../../../model/allocations/logs.ts';

const HEADER_BYTES = 8;
const STREAMS: Readonly<Record<number, LogStream>> = { 1: 'stdout', 2: 'stderr' };
const SPACE = 0x20;
const NEWLINE = 0x0a;
const SORTABLE_TIME_LENGTH = '2006-01-02T15:04:05.000000000Z'.length;

export interface Frame {
  readonly stream: LogStream;
  readonly data: Buffer;
}

/** A line of a container's output, or a part of a long one. */
export interface LogEntry extends Frame {
  /** RFC 3339 in UTC with nine decimals, so that the order of the texts is the order in time. */
  readonly time: string;
}

/** Takes apart the engine's two streams in one, in batches as they arrive. A header has a frame's stream and length. */
export async function* frames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame[]> {
  let unread: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
    const batch: Frame[] = [];
    let start = 0;
    while (start + HEADER_BYTES <= unread.length) {
      const end = start + HEADER_BYTES + unread.readUInt32BE(start + 4);
      if (end > unread.length) break;
      const stream = STREAMS[unread.readUInt8(start)];
      if (stream) batch.push({ stream, data: unread.subarray(start + HEADER_BYTES, end) });
      start = end;
    }
    unread = unread.subarray(start);
    if (batch.length > 0) yield batch;
  }
}

/** Reads the engine's log. Each frame has an entry's time, a space, and what the container wrote. */
export async function* logEntries(chunks: AsyncIterable<Buffer>): AsyncGenerator<LogEntry[]> {
  for await (const batch of frames(chunks)) yield batch.map(entryOf);
}

/** The log of a container with a terminal has no frames. The parts of a long line each begin with the same time. */
export async function* terminalLogEntries(chunks: AsyncIterable<Buffer>): AsyncGenerator<LogEntry[]> {
  let unread: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    const batch: LogEntry[] = [];
    for (let length = firstEntryLength(unread); length > 0; length = firstEntryLength(unread)) {
      batch.push(entryOf({ stream: 'stdout', data: unread.subarray(0, length) }));
      unread = unread.subarray(length);
    }
    if (batch.length > 0) yield batch;
  }
  if (unread.length > 0) yield [entryOf({ stream: 'stdout', data: unread })];
}

/** Zero if its end has not arrived. */
function firstEntryLength(log: Buffer): number {
  const time = log.subarray(0, log.indexOf(SPACE) + 1);
  if (time.length === 0) return 0;
  const lineLength = log.indexOf(NEWLINE) + 1;
  const nextPart = log.subarray(0, lineLength || log.length).indexOf(time, time.length);
  return nextPart > 0 ? nextPart : lineLength;
}

function entryOf({ stream, data }: Frame): LogEntry {
  const space = data.indexOf(SPACE);
  return { stream, time: sortable(data.toString('latin1', 0, space)), data: data.subarray(space + 1) };
}

/** Podman writes local time, with as few decimals as it likes. */
export function sortable(time: string): string {
  if (time.length === SORTABLE_TIME_LENGTH && time.endsWith('Z')) return time;
  const decimals = /\.(\d+)/.exec(time)?.[1] ?? '';
  return new Date(time).toISOString().replace(/\d+Z$/, `${decimals.padEnd(9, '0')}Z`);
}
