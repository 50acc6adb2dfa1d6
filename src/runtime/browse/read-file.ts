import { closeSync, fstatSync, readSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileChunk, FileRequest } from '../../model/files.ts';
import { Bell } from '../waiting.ts';

const CHUNK_BYTES = 64 * 1024;
const NOTHING = new Uint8Array();

export interface FileSource {
  open(): number;
  /** What has the file's name now, if anything. */
  look(): Stats | undefined;
  /** True once nothing will write to it any more. */
  hasEnded(): boolean;
  /** Calls back when any of that may have changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

/** Reads through one descriptor, so nothing that later takes the file's name is read. */
export async function* readFile(
  source: FileSource,
  request: FileRequest,
  signal: AbortSignal,
): AsyncGenerator<FileChunk> {
  const { origin, offsetBytes, limitBytes = Number.POSITIVE_INFINITY, follow } = request;
  const descriptor = source.open();
  try {
    const { size } = fstatSync(descriptor);
    const start = origin === 'start' ? Math.min(offsetBytes, size) : Math.max(size - offsetBytes, 0);
    if (follow) yield* followFrom(start, descriptor, source, signal);
    else yield* readRange(descriptor, start, Math.min(size, start + limitBytes));
  } finally {
    closeSync(descriptor);
  }
}

async function* followFrom(
  start: number,
  descriptor: number,
  source: FileSource,
  signal: AbortSignal,
): AsyncGenerator<FileChunk> {
  const bell = new Bell();
  const stopListening = source.onChange(bell.ring);
  signal.addEventListener('abort', bell.ring);
  try {
    for (let offset = start; !signal.aborted; await bell.wait()) {
      // Both are learned before the size, so the last round misses nothing.
      const [isLastRound, named] = [source.hasEnded(), source.look()];
      const { size, ino, dev } = fstatSync(descriptor);
      if (size < offset) {
        offset = 0;
        yield { endOffset: offset, data: NOTHING, event: 'file truncated' };
      }
      yield* readRange(descriptor, offset, size);
      offset = size;
      if (named?.ino !== ino || named.dev !== dev)
        return yield { endOffset: offset, data: NOTHING, event: 'file deleted' };
      if (isLastRound) return;
    }
  } finally {
    stopListening();
    signal.removeEventListener('abort', bell.ring);
  }
}

async function* readRange(descriptor: number, start: number, end: number): AsyncGenerator<FileChunk> {
  for (let offset = start; offset < end; await nextTurn()) {
    const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - offset));
    const length = readSync(descriptor, buffer, 0, buffer.length, offset);
    if (length === 0) return;
    offset += length;
    yield { endOffset: offset, data: buffer.subarray(0, length) };
  }
}
