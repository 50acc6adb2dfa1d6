// Moves what was fetched to where its task expects it. Other tasks may be running, and changing folders as we go.
// An artifact's links may point anywhere, as those that a task makes may: the agent follows none out of the allocation.

import { randomUUID } from 'node:crypto';
import { lchown, lstat, readdir, rename } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { systemCodeOf } from '../../base/errors.ts';
import { invalidArtifact } from '../../jobspec/artifact-source.ts';
import { holdFolder, type Making, OutsideFolder, type Owner, resolveWithin } from '../confined.ts';
import type { AllocationFolders, TaskFolders } from '../folders.ts';
import type { Fetched } from './fetch.ts';
import { failingAs } from './system-errors.ts';

/** The records of two clones cannot be mixed, as their files can. */
const REPLACED_WHOLE = ['.git', '.hg'];

export interface Delivery {
  /** A path of the host, which may still lead outside. */
  readonly destination: string;
  readonly folders: AllocationFolders;
  readonly taskFolders: TaskFolders;
  readonly owner: Owner | undefined;
}

/** Nothing is moved until all of it is known to fit. */
export const deliver = (fetched: Fetched, delivery: Delivery): Promise<void> =>
  failingAs(`cannot write to ${shownDestination(delivery)}`, moveIn(fetched, delivery));

const shownDestination = ({ destination, taskFolders }: Delivery): string =>
  JSON.stringify(relative(taskFolders.root, destination) || '.');

async function moveIn(fetched: Fetched, delivery: Delivery): Promise<void> {
  const { folders, destination, owner } = delivery;
  const wanted = fetched.kind === 'file' ? join(destination, fetched.name ?? '') : destination;
  const making: Making = { mode: owner ? 0o755 : 0o777, owner };
  const names = folderOf(fetched.kind === 'file' ? join(wanted, '..') : wanted, delivery);
  if (owner) await giveAway(fetched.path, owner);

  const folder = holdFolder(folders.root, names, making);
  try {
    const items =
      fetched.kind === 'file' ? [{ from: fetched.path, name: basename(wanted) }] : await itemsIn(fetched.path);
    await merge(items, folder.path, { isRehearsal: true });
    await merge(items, folder.path, { isRehearsal: false });
  } finally {
    folder.close();
  }
}

/** Where a path leads, as names beneath the allocation's folder. The first is the task's folder or the shared one. */
function folderOf(path: string, delivery: Delivery): string[] {
  const { folders, taskFolders } = delivery;
  try {
    const names = resolveWithin(folders.root, path);
    if ([taskFolders.root, folders.shared].includes(join(folders.root, names[0] ?? ''))) return names;
  } catch (error) {
    if (!(error instanceof OutsideFolder)) throw error;
  }
  const shown = shownDestination(delivery);
  throw invalidArtifact(`the destination ${shown} leads outside the task's folder and the one that its group shares`);
}

async function giveAway(path: string, owner: Owner): Promise<void> {
  await lchown(path, owner.uid, owner.gid);
  if (await isFolder(path)) for (const { from } of await itemsIn(path)) await giveAway(from, owner);
}

interface Item {
  readonly from: string;
  readonly name: string;
}

const itemsIn = async (folder: string): Promise<Item[]> =>
  (await readdir(folder)).map((name) => ({ from: join(folder, name), name }));

const isFolder = (path: string): Promise<boolean> =>
  lstat(path).then(
    (found) => found.isDirectory(),
    () => false,
  );

/** Folders are merged, and files and links replaced. A rehearsal only throws what the real thing would. */
async function merge(items: readonly Item[], into: string, manner: { readonly isRehearsal: boolean }): Promise<void> {
  for (const { from, name } of items) {
    const to = join(into, name);
    const [bringsFolder, meetsFolder] = await Promise.all([isFolder(from), isFolder(to)]);
    if (meetsFolder && !bringsFolder) throw new Error(`cannot write the file "${name}", since a folder has its name`);
    if (meetsFolder && !REPLACED_WHOLE.includes(name)) {
      const folder = holdFolder(into, [name]);
      try {
        await merge(await itemsIn(from), folder.path, manner);
      } finally {
        folder.close();
      }
    } else if (!manner.isRehearsal) {
      // A folder cannot be renamed over anything. What is in its way is moved out of the tasks' reach, to be removed.
      if (bringsFolder) await rename(to, `${from}.${randomUUID()}`).catch(unlessMissing);
      await rename(from, to);
    }
  }
}

function unlessMissing(error: unknown): void {
  if (systemCodeOf(error) !== 'ENOENT') throw error;
}
