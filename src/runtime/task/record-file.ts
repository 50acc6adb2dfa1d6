// A task's record is saved as one more line of a file, and the last whole line counts.
// Replacing the file each time took a tenth of a task's start, since ext4 writes a file out when it replaces another.

import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn, parseWhole, readUnlikely, writeJson } from '../files.ts';
import { fileNameOf, makePrivateFolder } from '../folders.ts';
import type { TaskRecord } from './record.ts';

const SUFFIX = '.jsonl';
/** A longer file is begun afresh. */
export const LONGEST_FILE_BYTES = 64 * 1024;

const fileOf = (folder: string, taskName: string): string => join(folder, fileNameOf(taskName) + SUFFIX);

/** Whole or not at all, whenever the agent is killed or the disk fills. */
export function saveTaskRecord(folder: string, record: TaskRecord): void {
  const file = fileOf(folder, record.taskName);
  const sizeBytes = statSync(file, { throwIfNoEntry: false })?.size;
  if (sizeBytes === undefined) makePrivateFolder(folder);
  if (sizeBytes && sizeBytes > LONGEST_FILE_BYTES) writeJson(file, record);
  // The break comes first, in case the line before was cut short.
  else appendFileSync(file, `\n${JSON.stringify(record)}`, { mode: 0o600 });
}

export const savedTaskRecord = (folder: string, taskName: string): TaskRecord | undefined =>
  latestIn(fileOf(folder, taskName));

export const taskRecordsIn = (folder: string): TaskRecord[] =>
  namesIn(folder)
    .filter((name) => name.endsWith(SUFFIX))
    .flatMap((name) => latestIn(join(folder, name)) ?? []);

function latestIn(file: string): TaskRecord | undefined {
  for (const line of readUnlikely(file)?.split('\n').reverse() ?? []) {
    const record = parseWhole<TaskRecord>(line);
    if (record) return record;
  }
  return undefined;
}
