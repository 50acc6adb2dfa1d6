import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../files.ts';
import { LOG_STREAMS, LogFiles } from '../../logs/log-files.ts';
import type { Run } from '../driver.ts';
import { piecePrefix } from './wrapper.ts';

/**
 * Gives the wrapper's new pieces of output their names in the log. No byte is copied, so none can be lost or doubled.
 * The wrapper goes on writing to a piece that has moved, and the agent is not woken again until it begins the next.
 */
export function collectLogPieces({ folder, logs, taskName }: Run): void {
  const names = namesIn(folder).sort();
  for (const stream of LOG_STREAMS) {
    const pieces = names.filter((name) => name.startsWith(piecePrefix(stream)));
    if (pieces.length === 0) continue;
    const files = new LogFiles(logs.folder, taskName, stream);
    for (const piece of pieces) {
      // A piece is complete once the next exists, so a file that is empty now will stay so, and can be replaced.
      const newest = files.list().at(-1) ?? { index: 0, sizeBytes: 0 };
      renameSync(join(folder, piece), files.pathOf(newest.sizeBytes === 0 ? newest.index : newest.index + 1));
      files.prune(logs);
    }
  }
}
