import { constants } from 'node:fs';
import { LOG_STREAMS, LogFiles } from '../logs/log-files.ts';
import type { TaskHook } from './hook.ts';

/** As in Nomad, each stream has its first file before the task has written anything. */
export const logFilesHook: TaskHook = {
  name: 'log files',
  prestart({ folders, task }) {
    if (task.LogConfig.Disabled) return;
    for (const stream of LOG_STREAMS) {
      const files = new LogFiles(folders.logs, task.Name, stream);
      if (files.list().length === 0) files.withFile(0, constants.O_CREAT | constants.O_WRONLY, () => {});
    }
  },
};
