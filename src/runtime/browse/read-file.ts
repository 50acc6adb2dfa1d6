import { closeSync, fstatSync, readSync, type Stats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { FileChunk, FileRequest } from '../../model/allocations/files.ts';
import { Bell } from '../waiting.ts';

const CHUNK_BYTES = 64 * 1024;
const NOTHING = new Uint8Array();
const TRUNCATED: FileChunk = { endOffset: 0, data: NOTHING, event: 'file truncated' };

export interface FileSource {
  open(): number;
  /** What has the file's name now, if anything. */
  look(): Stats | undefined;
  /** True once nothing will write to it any more. */
  hasEnded(): boolean;
  /** Calls back when any of that may have changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

export async function* readFile(
  source: FileSource,
  request: FileRequest,
  signal: AbortSignal,
): AsyncGenerator<FileChunk> {
  if (request.follow) return yield* followFile(source, request, signal);
  const descriptor = source.open();
  try {
    const { size } = fstatSync(descriptor);
    const start = startOf(request, size);
    yield* readRange(descriptor, start, Math.min(size, start + (request.limitBytes ?? size)));
  } finally {
    closeSync(descriptor);
  }
}

const startOf = ({ origin, offsetBytes }: FileRequest, size: number): number =>
  origin === 'start' ? Math.min(offsetBytes, size) : Math.max(size - offsetBytes, 0);

/** A plain file that takes its place counts as a truncation: templates, and a log's first output, arrive that way. */
async function* followFile(source: FileSource, request: FileRequest, signal: AbortSignal): AsyncGenerator<FileChunk> {
  let descriptor = source.open();
  const bell = new Bell();
  const stopListening = source.onChange(bell.ring);
  signal.addEventListener('abort', bell.ring);
  try {
    for (let offset = startOf(request, fstatSync(descriptor).size); !signal.aborted; await bell.wait()) {
      // Both are learned before the size, so the last round misses nothing.
      const [isLastRound, named] = [source.hasEnded(), source.look()];
      const { size, ino } = fstatSync(descriptor);
      if (size < offset) yield TRUNCATED;
      yield* readRange(descriptor, size < offset ? 0 : offset, size);
      offset = size;
      if (!named?.isFile()) return yield { endOffset: offset, data: NOTHING, event: 'file deleted' };
      if (named.ino !== ino) {
        if (offset > 0) yield TRUNCATED;
        const replaced = descriptor;
        [descriptor, offset] = [source.open(), 0];
        closeSync(replaced);
        bell.ring();
      } else if (isLastRound) return;
    }
  } finally {
    stopListening();
    signal.removeEventListener('abort', bell.ring);
    closeSync(descriptor);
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
