import { constants, existsSync, readSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { sumBy } from '../../base/collections.ts';
import { UserError } from '../../base/errors.ts';
import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import type { LogChunk, LogRequest } from '../../model/allocations/logs.ts';
import { shortId } from '../../model/record.ts';
import { type AllocationFolders, LOGS_PATH } from '../folders.ts';
import { Bell } from '../waiting.ts';
import { watchFolder } from '../watch-folder.ts';
import { type LogFile, LogFiles } from './log-files.ts';

const CHUNK_BYTES = 64 * 1024;

export interface LogSource {
  readonly folder: string;
  /** True once the last of the task's output is in its files. */
  hasEnded(): boolean;
  /** Calls back when the task's state may have changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

interface Position {
  index: number;
  offset: number;
}

/** Logs that are gone must not look like logs that are empty. */
export function assertNotCollected(allocation: Allocation, { root }: AllocationFolders): void {
  if (!hasEnded(allocation) || existsSync(root)) return;
  throw new UserError(`Allocation ${shortId(allocation.ID)} has no folder, and so no logs or files.`, {
    code: 'not-found',
    why: "If it ever started, its folder has since been collected. The agent's log says why.",
    next: 'To keep more, raise gc_max_allocs or gc_disk_usage_threshold in the client block of the configuration.',
  });
}

export async function* readLogs(source: LogSource, request: LogRequest, signal: AbortSignal): AsyncGenerator<LogChunk> {
  const files = new LogFiles(source.folder, request.task, request.stream);
  const position = startingPosition(files.list(), request);
  if (!request.follow) return yield* readOnwards(files, position, signal);

  const bell = new Bell();
  const stopListening = source.onChange(bell.ring);
  signal.addEventListener('abort', bell.ring);
  let stopWatching: (() => void) | undefined;
  try {
    while (!signal.aborted) {
      // The folder is made when the allocation starts, which is a change of state.
      if (files.list().length > 0) stopWatching ??= watchFolder(source.folder, bell.ring);
      const isLastRound = source.hasEnded();
      yield* readOnwards(files, position, signal);
      if (isLastRound) return;
      await bell.wait();
    }
  } finally {
    stopWatching?.();
    stopListening();
    signal.removeEventListener('abort', bell.ring);
  }
}

function startingPosition(files: readonly LogFile[], { origin, offsetBytes }: LogRequest): Position {
  const totalBytes = sumBy(files, (file) => file.sizeBytes);
  let offset = Math.max(0, Math.min(totalBytes, origin === 'start' ? offsetBytes : totalBytes - offsetBytes));
  for (const file of files) {
    if (offset <= file.sizeBytes) return { index: file.index, offset };
    offset -= file.sizeBytes;
  }
  return { index: 0, offset: 0 };
}

/**
 * Reads what there is now, and moves `position` along. A file is complete once a later one exists, and the list is
 * taken before any is read, so nothing is passed over. One that is pruned before its turn is skipped.
 */
async function* readOnwards(files: LogFiles, position: Position, signal: AbortSignal): AsyncGenerator<LogChunk> {
  for (const file of files.list()) {
    if (file.index < position.index) continue;
    if (file.index > position.index) Object.assign(position, { index: file.index, offset: 0 });
    // The listed size is final for all but the newest, where it keeps a busy task from holding the reader for ever.
    while (position.offset < file.sizeBytes && !signal.aborted) {
      const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, file.sizeBytes - position.offset));
      const length = files.withFile(file.index, constants.O_RDONLY, (descriptor) =>
        readSync(descriptor, buffer, 0, buffer.length, position.offset),
      );
      if (!length) break;
      position.offset += length;
      yield {
        file: `${LOGS_PATH}/${files.nameOf(file.index)}`,
        endOffset: position.offset,
        data: buffer.subarray(0, length),
      };
      await nextTurn();
    }
  }
}
