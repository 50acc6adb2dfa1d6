import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { systemCodeOf } from '../../base/errors.ts';
import { StartFailure } from '../start-failure.ts';
import type { TaskHook } from './hook.ts';

/** As in Nomad, a payload may be a program. */
const EXECUTABLE = 0o755;

/** Writes a dispatched job's payload beneath the task's `local/`, once: a restart keeps what the task made of it. */
export const dispatchPayloadHook: TaskHook = {
  name: 'dispatch payload',
  prestart({ allocation, task, folders, taskFolders }) {
    const [file, payload] = [task.DispatchPayload?.File, allocation.Job.Payload];
    if (!file || !payload) return;
    const path = join(taskFolders.local, file);
    makeFolderWithin(realpathSync(folders.root), dirname(path));
    try {
      // Exclusive creation also refuses to follow a link that the task has put there.
      writeFileSync(path, Buffer.from(payload, 'base64'), { flag: 'wx', mode: EXECUTABLE });
    } catch (error) {
      if (systemCodeOf(error) !== 'EEXIST') throw error;
    }
  },
};

/** Checks each step before it makes the next, since a task may have left a link on the way. */
function makeFolderWithin(root: string, folder: string): void {
  if (!existsSync(folder)) {
    makeFolderWithin(root, dirname(folder));
    mkdirSync(folder);
  }
  if (!`${realpathSync(folder)}${sep}`.startsWith(`${root}${sep}`)) {
    throw new StartFailure('setup', 'the file of dispatch_payload lies outside the allocation');
  }
}
