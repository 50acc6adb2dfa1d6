// The agent's way to files that tasks can write to. A task may have left a link anywhere, or swap one in at any time.

import { randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { systemCodeOf } from '../base/errors.ts';
import { thisPlatform } from '../system/platform/this-platform.ts';

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants;

/** As many as Linux follows. */
const MAX_LINKS = 40;

export class OutsideFolder extends Error {
  override readonly name = 'OutsideFolder';

  constructor(root: string, path: string) {
    const shown = isAbsolute(path) ? relative(root, path) : path;
    super(`${JSON.stringify(shown)} leads outside the folder that it must stay in`);
  }
}

/**
 * Where `path` leads, as names beneath `root` of which none is a link. What does not exist yet is taken as written.
 * `path` is absolute, or relative to `root`. Throws `OutsideFolder`.
 */
export function resolveWithin(root: string, path: string): string[] {
  const fromRoot = (absolute: string): string[] => {
    const base = [root, realpathSync(root)].find((each) => `${absolute}${sep}`.startsWith(`${each}${sep}`));
    if (base === undefined) throw new OutsideFolder(root, path);
    return absolute.slice(base.length).split(sep);
  };
  let reached: string[] = [];
  let links = 0;
  const ahead = isAbsolute(path) ? fromRoot(path) : path.split(sep);
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (reached.pop() === undefined) throw new OutsideFolder(root, path);
      continue;
    }
    const next = join(root, ...reached, name);
    if (!lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      reached.push(name);
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`${JSON.stringify(basename(path))} leads through too many links`);
    const target = readlinkSync(next);
    if (isAbsolute(target)) reached = [];
    ahead.unshift(...(isAbsolute(target) ? fromRoot(target) : target.split(sep)));
  }
  return reached;
}

/** A folder held open. On Linux, `path` leads to it even if a link takes its place. */
export interface HeldFolder {
  readonly path: string;
  close(): void;
}

export interface Owner {
  readonly uid: number;
  readonly gid: number;
}

/** How a file or a folder is made. An id of -1 is left as it comes. */
export interface Making {
  readonly mode: number;
  readonly owner?: Owner | undefined;
}

/** Walks down what `resolveWithin` gave, and follows no link. With `making`, it makes the folders that are missing. */
export function holdFolder(root: string, names: readonly string[], making?: Making): HeldFolder {
  let held = hold(root, 0);
  for (const name of names) {
    const parent = held;
    try {
      const isNew = making !== undefined && makeIfMissing(join(parent.path, name));
      held = hold(join(parent.path, name), O_NOFOLLOW, isNew ? making : undefined);
    } finally {
      parent.close();
    }
  }
  return held;
}

function hold(path: string, flags: number, making?: Making): HeldFolder {
  const descriptor = openSync(path, O_RDONLY | O_DIRECTORY | flags);
  try {
    if (making) dress(descriptor, making);
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  return { path: thisPlatform().pathOfOpenFolder(descriptor) ?? path, close: () => closeSync(descriptor) };
}

function makeIfMissing(folder: string): boolean {
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** The owner comes first, since a change of owner clears the set-id bits. */
function dress(descriptor: number, { mode, owner }: Making): void {
  if (owner) fchownSync(descriptor, owner.uid, owner.gid);
  fchmodSync(descriptor, mode);
}

/** Opens a plain file for reading, by what `resolveWithin` gave. A pipe or a device would block, so it is refused. */
export function openFile(root: string, names: readonly string[]): number {
  const name = names.at(-1) ?? '.';
  const folder = holdFolder(root, names.slice(0, -1));
  try {
    const descriptor = openSync(`${folder.path}/${name}`, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    if (fstatSync(descriptor).isFile()) return descriptor;
    closeSync(descriptor);
    throw new Error(`${JSON.stringify(names.join(sep))} is not a plain file`);
  } finally {
    folder.close();
  }
}

/** Any task may write in a folder that the agent makes for it, as in the folders that it is given. */
const FOLDER_FOR_TASKS: Making = { mode: 0o777 };

/** Writes a file whole or not at all, with its folders. A link in the file's own place is replaced, not followed. */
export function writeWithin(root: string, path: string, contents: string | Uint8Array, making: Making): void {
  const folder = holdFolder(root, resolveWithin(root, dirname(path)), FOLDER_FOR_TASKS);
  const draft = join(folder.path, `.${randomUUID()}`);
  try {
    const descriptor = openSync(draft, 'wx', 0o600);
    try {
      writeFileSync(descriptor, contents);
      dress(descriptor, making);
    } finally {
      closeSync(descriptor);
    }
    renameSync(draft, join(folder.path, basename(path)));
  } finally {
    rmSync(draft, { force: true });
    folder.close();
  }
}
