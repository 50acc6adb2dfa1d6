import { closeSync, fstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { textOf } from '../../template/bytes.ts';
import { openFile, resolveWithin } from '../confined.ts';
import { ifPresent } from '../files.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { BYTES_PER_MB } from '../host/facts.ts';
import { hostPathOf } from '../task/paths.ts';
import type { TaskVault } from '../vault/task-vault.ts';
import { Bell } from '../waiting.ts';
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

/** What a task may look up. The bell rings when an answer may have changed, and when the watch is over. */
export function watch(context: TaskContext, vault: TaskVault, over: AbortController): { bell: Bell; lookups: Lookups } {
  const bell = new Bell();
  const lookups = watchedLookups(context, vault, bell.ring, over.signal);
  over.signal.addEventListener('abort', bell.ring);
  if (context.unwanted.aborted) over.abort();
  else context.unwanted.addEventListener('abort', () => over.abort(), { signal: over.signal });
  return { bell, lookups };
}

function watchedLookups(context: TaskContext, vault: TaskVault, onChange: () => void, over: AbortSignal): Lookups {
  const { server, allocation, task, folders } = context;
  const { watch: watchCluster, standIn, ...ofCluster } = server.dataFor(allocation, task.Name);
  const watches = new Map([['', watchCluster(onChange)]]);
  over.addEventListener('abort', () => {
    for (const stop of watches.values()) stop();
  });
  return {
    ...ofCluster,
    ...vault.source(context, standIn('vault'), onChange, over),
    key: (name) => standIn('consul').read(name),
    keyNames: (prefix) => standIn('consul').names(prefix),
    vaultToken: () => vault.keeper(context)?.token,
    file(path) {
      const folder = dirname(join(folders.root, ...resolveWithin(folders.root, hostPathOf(path, context))));
      if (!watches.has(folder) && !over.aborted) watches.set(folder, watchFolder(folder, onChange));
      return readTaskFile(path, context);
    },
  };
}
