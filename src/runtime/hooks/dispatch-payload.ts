import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { OutsideFolder, resolveWithin, writeWithin } from '../confined.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { TaskHook } from './hook.ts';

/** As in Nomad, a payload may be a program. */
const EXECUTABLE = 0o755;

/** Writes a dispatched job's payload beneath the task's `local/`, once: a restart keeps what the task made of it. */
export const dispatchPayloadHook: TaskHook = {
  name: 'dispatch payload',
  prestart({ allocation, task, folders: { root }, taskFolders }) {
    const [file, payload] = [task.DispatchPayload?.File, allocation.Job.Payload];
    if (!file || !payload) return;
    try {
      const path = join(root, ...resolveWithin(root, join(taskFolders.local, file)));
      if (lstatSync(path, { throwIfNoEntry: false })) return;
      writeWithin(root, path, Buffer.from(payload, 'base64'), { mode: EXECUTABLE });
    } catch (error) {
      if (!(error instanceof OutsideFolder)) throw error;
      throw new StartFailure('setup', 'the file of dispatch_payload lies outside the allocation');
    }
  },
};
