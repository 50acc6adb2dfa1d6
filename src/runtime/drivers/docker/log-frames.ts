import type { LogStream } from '../../../model/logs.ts';

const HEADER_BYTES = 8;
const STREAMS: Readonly<Record<number, LogStream>> = { 1: 'stdout', 2: 'stderr' };

/** A line of a container's output, or a part of a long one. */
export interface LogEntry {
  readonly stream: LogStream;
  /** RFC 3339 in UTC with nine decimals, so that the order of the texts is the order in time. */
  readonly time: string;
  readonly data: Buffer;
}

/**
 * Reads the engine's log format, in batches as they arrive. A frame has a header with its stream and length,
 * and then the entry's time, a space, and what the container wrote.
 */
export async function* logEntries(chunks: AsyncIterable<Buffer>): AsyncGenerator<LogEntry[]> {
  let unread: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = unread.length === 0 ? chunk : Buffer.concat([unread, chunk]);
    const entries: LogEntry[] = [];
    let start = 0;
    while (start + HEADER_BYTES <= unread.length) {
      const end = start + HEADER_BYTES + unread.readUInt32BE(start + 4);
      if (end > unread.length) break;
      const stream = STREAMS[unread.readUInt8(start)];
      const space = unread.indexOf(0x20, start + HEADER_BYTES);
      if (stream)
        entries.push({
          stream,
          time: unread.toString('latin1', start + HEADER_BYTES, space),
          data: unread.subarray(space + 1, end),
        });
      start = end;
    }
    unread = unread.subarray(start);
    if (entries.length > 0) yield entries;
  }
}
