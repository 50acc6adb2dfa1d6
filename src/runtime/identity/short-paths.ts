// A socket's path must be short, and a task's folder seldom is. A link in /tmp stands in for a folder that is too deep.

import { createHash } from 'node:crypto';
import { lstatSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { LONGEST_SOCKET_PATH_BYTES } from '../../model/cluster/home.ts';
import { makeFolder } from '../folders.ts';

/** Others may pass through, as a task's user must, but not list it. A link gives them no rights where it leads. */
const PASSABLE = 0o711;
const OTHERS_WRITE = 0o022;

const userId = process.geteuid?.() ?? 0;
const LINKS_FOLDER = `/tmp/nomadish-${userId}-tasks`;

export interface ShortPath {
  readonly path: string;
  /** Makes `path` lead to the socket. Safe to repeat, as is `remove`. */
  make(): void;
  remove(): void;
}

/** The same folder and name always give the same path, so a task's holds good under the next agent. */
export function shortPathTo(folder: string, name: string): ShortPath {
  const direct = join(folder, name);
  if (Buffer.byteLength(direct) <= LONGEST_SOCKET_PATH_BYTES) return { path: direct, make() {}, remove() {} };
  const link = join(LINKS_FOLDER, createHash('sha256').update(folder).digest('hex').slice(0, 24));
  return {
    path: join(link, name),
    make() {
      makeFolder(LINKS_FOLDER, PASSABLE);
      if (!isOurs(LINKS_FOLDER)) throw new Error(`${LINKS_FOLDER} is not a folder that only this user can write to`);
      if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(folder, link);
    },
    remove() {
      if (isOurs(LINKS_FOLDER)) rmSync(link, { force: true });
    },
  };
}

/** Whoever could put a link there would be sent the tasks' tokens. */
function isOurs(folder: string): boolean {
  const found = lstatSync(folder, { throwIfNoEntry: false });
  return found?.isDirectory() === true && found.uid === userId && (found.mode & OTHERS_WRITE) === 0;
}
