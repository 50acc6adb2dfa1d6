import { join } from 'node:path';
import { readJson, writeJson } from '../files.ts';
import { fileNameOf, makePrivateFolder } from '../folders.ts';
import type { TaskContext } from '../hooks/hook.ts';

/** What a hook keeps about one task: on disk for the next agent, and out of the task's reach. */
export interface Memo<Value> {
  read(): Value | undefined;
  write(value: Value): void;
}

/** `subject` ends the file's name. */
export function memoOf<Value>({ recordsFolder, task }: TaskContext, subject: string): Memo<Value> {
  const file = join(recordsFolder, `${fileNameOf(task.Name)}.${subject}`);
  return {
    read: () => readJson(file),
    write(value) {
      makePrivateFolder(recordsFolder);
      writeJson(file, value);
    },
  };
}
