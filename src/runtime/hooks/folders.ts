import { chmodSync, chownSync, existsSync, lchownSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder } from '../folders.ts';
import { taskSetup } from '../task/events.ts';
import { type Account, ownerOf } from '../task/user.ts';
import type { AllocationHook, TaskHook } from './hook.ts';

/** A container's user may be anyone. It is the allocation's own folder that keeps the host's other users out. */
export const OPEN_TO_TASKS = 0o777;
const OWNER_ONLY = 0o700;
const GROUP_MAY_PASS = 0o710;
const ALL_MAY_PASS = 0o711;
const STICKY = 0o1000;

export const allocationFoldersHook: AllocationHook = {
  name: 'allocation folder',
  prestart({ folders: { root, shared, logs } }) {
    makeFolder(root, OWNER_ONLY);
    for (const path of [shared, logs, join(shared, 'data'), join(shared, 'tmp')]) makeFolder(path, OPEN_TO_TASKS);
  },
};

export const taskFoldersHook: TaskHook = {
  name: 'task folder',
  prestart({ task, folders, taskFolders: { root, local, secrets }, emit }) {
    if (!existsSync(root)) emit(taskSetup('Building Task Directory'));
    const owner = ownerOf(task);
    for (const path of [root, local]) makeFolder(path, OPEN_TO_TASKS);
    makeFolder(secrets, owner ? OWNER_ONLY : OPEN_TO_TASKS);
    if (owner) lchownSync(secrets, owner.uid, owner.gid);
    // Other drivers mount a task's folders, so their users need no way through the allocation's.
    if (owner && task.Driver === 'raw_exec') letThrough(folders.root, owner);
    makeFolder(join(root, 'tmp'), OPEN_TO_TASKS | STICKY);
  },
};

/** Opens the folder to the user's group alone, unless another group has been let through already. */
function letThrough(folder: string, { gid }: Account): void {
  const found = statSync(folder);
  if ((found.mode & 0o777) === OWNER_ONLY) {
    chownSync(folder, found.uid, gid);
    chmodSync(folder, GROUP_MAY_PASS);
  } else if (found.gid !== gid) chmodSync(folder, ALL_MAY_PASS);
}
