import { createHash } from 'node:crypto';
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const SHARED = 'alloc';

/** File systems allow 255, and a log file's name adds to this. */
const MAX_NAME_BYTES = 200;

/** Where log files are, relative to the allocation's folder. */
export const LOGS_PATH = `${SHARED}/logs`;

const percentEncoded = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, '0')}`;

/**
 * A name from a job as one file name. Ordinary names are unchanged, and no two names give the same file.
 * None can climb out of its folder, hide, or be taken for the folder that tasks share.
 */
export function fileNameOf(name: string): string {
  const encoded = name.replace(/[/\\%:\0]|^\.|^a(?=lloc$)/g, percentEncoded);
  if (encoded !== '' && Buffer.byteLength(encoded) <= MAX_NAME_BYTES) return encoded;
  return `%%${createHash('sha256').update(name).digest('hex')}`;
}

export interface AllocationFolders {
  readonly root: string;
  readonly shared: string;
  readonly logs: string;
}

export interface TaskFolders {
  readonly root: string;
  readonly shared: string;
  readonly local: string;
  readonly secrets: string;
}

export function allocationFolders(allocationsFolder: string, allocationId: string): AllocationFolders {
  const root = join(allocationsFolder, fileNameOf(allocationId));
  return { root, shared: join(root, SHARED), logs: join(root, LOGS_PATH) };
}

export function taskFolders({ root: parent, shared }: AllocationFolders, taskName: string): TaskFolders {
  const root = join(parent, fileNameOf(taskName));
  return { root, shared, local: join(root, 'local'), secrets: join(root, 'secrets') };
}

export const allRecordsFolder = (allocationsFolder: string): string => join(allocationsFolder, '.records');

/** Where a node keeps what it knows of the allocations that have not ended. No task's folders lead here. */
export const recordsFolder = (allocationsFolder: string, nodeId: string): string =>
  join(allRecordsFolder(allocationsFolder), fileNameOf(nodeId));

/** Makes a folder with exactly this mode, whatever the umask. What is there already belongs to the task, and is left. */
export function makeFolder(path: string, mode: number): void {
  if (mkdirSync(path, { recursive: true, mode })) chmodSync(path, mode);
}

/** Whatever is there already is removed. */
export function makeEmptyFolder(path: string): void {
  if (mkdirSync(path, { recursive: true })) return;
  rmSync(path, { recursive: true });
  mkdirSync(path);
}

/** For what only the agent may read. It may be there already. */
export const makePrivateFolder = (path: string): void => void mkdirSync(path, { recursive: true, mode: 0o700 });
