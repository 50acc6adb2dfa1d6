import { closeSync, fstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { textOf } from '../../template/bytes.ts';
import { openFile, resolveWithin } from '../confined.ts';
import { ifPresent } from '../files.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { BYTES_PER_MB } from '../host/facts.ts';
import { hostPathOf } from '../task-paths.ts';
import { watchFolder } from '../watch-folder.ts';
import type { Lookups } from './inputs.ts';

const MAX_FILE_MB = 64;

/** Undefined if there is no such file. Throws if it lies outside the allocation. */
export function readTaskFile(written: string, context: TaskContext): string | undefined {
  const { root } = context.folders;
  const descriptor = ifPresent(() => openFile(root, resolveWithin(root, hostPathOf(written, context))));
  if (descriptor === undefined) return undefined;
  try {
    if (fstatSync(descriptor).size <= MAX_FILE_MB * BYTES_PER_MB) return textOf(readFileSync(descriptor));
    throw new Error(`${JSON.stringify(written)} is larger than the ${MAX_FILE_MB} MiB that a template may read`);
  } finally {
    closeSync(descriptor);
  }
}

/** What a task's templates may look up. Until `over` aborts, `onChange` hears when what they asked may have changed. */
export function watchedLookups(context: TaskContext, onChange: () => void, over: AbortSignal): Lookups {
  const { server, allocation, task, folders } = context;
  const { watch, ...ofCluster } = server.dataFor(allocation, task.Name);
  const watches = new Map([['', watch(onChange)]]);
  over.addEventListener('abort', () => {
    for (const stop of watches.values()) stop();
  });
  return {
    ...ofCluster,
    file(path) {
      const folder = dirname(join(folders.root, ...resolveWithin(folders.root, hostPathOf(path, context))));
      if (!watches.has(folder) && !over.aborted) watches.set(folder, watchFolder(folder, onChange));
      return readTaskFile(path, context);
    },
  };
}
