import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../base/errors.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import { shortId } from '../../model/record.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { copyTree } from '../copy-tree.ts';
import { namesIn } from '../files.ts';
import { type AllocationFolders, allocationFolders, makeFolder, makePrivateFolder, taskFolders } from '../folders.ts';
import { type Happening, taskSetup } from '../task/events.ts';
import { OPEN_TO_TASKS } from './folders.ts';
import type { AllocationContext, AllocationHook } from './hook.ts';

/** Finds one of the folders that are carried over, in any allocation. */
type Part = (folders: AllocationFolders) => string;

const notCarriedOver = (what: string, reason: string): Happening => ({
  Type: 'Disk Not Carried Over',
  DisplayMessage: `Starting without the earlier ${what}: ${reason}`,
});

/** Gives a replacement the `alloc/data` and `local` folders of its predecessor. Failing that, it starts without. */
export const ephemeralDiskHook: AllocationHook = {
  name: 'ephemeral disk',
  async prestart(context) {
    const { inheritance, isTakenOver, recordsFolder, unwanted, emit } = context;
    const doneMarker = join(recordsFolder, '.disk-settled');
    if (!inheritance || isTakenOver || existsSync(doneMarker)) return;
    if (inheritance.kind === 'nothing') emit(notCarriedOver('ephemeral disk', inheritance.reason));
    else await inherit(inheritance.from, context);
    if (unwanted.aborted) return;
    makePrivateFolder(recordsFolder);
    writeFileSync(doneMarker, '');
  },
};

async function inherit(from: readonly [string, ...string[]], context: AllocationContext): Promise<void> {
  const { allocation, machine, folders, unwanted, emit } = context;
  const sources = from.map((id) => allocationFolders(machine.allocationsFolder, id));
  const owner = `allocation ${shortId(from.at(-1) ?? from[0])}`;
  if (!sources.some(({ root }) => existsSync(root)))
    return emit(notCarriedOver('ephemeral disk', `the folder of ${owner} is gone`));
  emit(taskSetup(`Taking over the ephemeral disk of ${owner}`));
  void context.reported();
  const parts = new Map<string, Part>([
    ['alloc/data', ({ shared }) => join(shared, 'data')],
    ...groupOf(allocation).Tasks.map(({ Name }): [string, Part] => [
      `${Name}/local`,
      (each) => taskFolders(each, Name).local,
    ]),
  ]);
  for (const [name, part] of parts) {
    try {
      // A part arrives whole or not at all, so one that holds anything has arrived.
      const source = holdsAnything(part(folders)) ? undefined : sources.map(part).find(holdsAnything);
      if (source) await carryOver(source, part(folders), context);
    } catch (error) {
      if (unwanted.aborted) return;
      emit(notCarriedOver(name, reasonFor(error)));
    }
  }
}

/** Even to move a folder takes the right to write to it. What is inside it needs none. */
const reasonFor = (error: unknown): string =>
  (error as NodeJS.ErrnoException).code === 'EACCES'
    ? `a task closed the folder itself to the agent's user. Have it use one inside instead (${messageOf(error)})`
    : messageOf(error);

/** A task can put a link in the place of its own folder, or of the one around it. */
function holdsAnything(folder: string): boolean {
  for (const path of [dirname(folder), folder]) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return false;
    if (!stats.isDirectory()) throw new Error(`${path} is no longer a folder`);
  }
  return namesIn(folder).length > 0;
}

/**
 * A copy leaves the predecessor's files to be looked at. Where none can be made, as on a full disk, of a sparse file
 * or of files that a container's root owns, the folder is moved.
 */
async function carryOver(source: string, destination: string, { folders, unwanted }: AllocationContext): Promise<void> {
  const staging = join(folders.root, '.incoming');
  await removeTree(staging);
  makeFolder(dirname(destination), OPEN_TO_TASKS);
  try {
    await copyTree(source, staging, unwanted);
    await rename(staging, destination);
  } catch {
    await removeTree(staging);
    unwanted.throwIfAborted();
    await rename(source, destination);
  }
}
