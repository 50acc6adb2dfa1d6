import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { makeFolder } from '../folders.ts';
import { taskSetup } from '../task-events.ts';
import type { AllocationHook, TaskHook } from './hook.ts';

/** A container's user may be anyone. It is the allocation's own folder that keeps the host's other users out. */
const OPEN_TO_TASKS = 0o777;
const OWNER_ONLY = 0o700;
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
  prestart({ taskFolders: { root, local, secrets }, emit }) {
    if (!existsSync(root)) emit(taskSetup('Building Task Directory'));
    for (const path of [root, local, secrets]) makeFolder(path, OPEN_TO_TASKS);
    makeFolder(join(root, 'tmp'), OPEN_TO_TASKS | STICKY);
  },
};
