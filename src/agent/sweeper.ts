import { messageOf } from '../base/errors.ts';
import type { Nanos } from '../base/time.ts';
import type { Retention } from '../model/cluster/collection.ts';
import { allocationFolders } from '../runtime/folders.ts';
import { collectGarbage } from '../server/collection.ts';
import type { Server } from '../server/server.ts';
import { releaseMemory } from '../system/release-memory.ts';
import { removeTree } from '../system/remove-tree.ts';
import { FolderCollector, type FolderLimits } from './folder-collector.ts';

export interface Sweeping {
  readonly retention: Retention;
  readonly interval: Nanos;
  readonly folders: FolderLimits & { readonly interval: Nanos };
}

/** To have collected so many allocations is the sign of a busy spell that is over. */
const MANY_ALLOCATIONS = 100;

/**
 * Collects garbage at intervals, and removes the folder of each allocation that is collected. Folders go sooner if
 * they are too many or the disk is too full. Returns a way to stop.
 */
export function startSweeper(
  server: Server,
  allocationsFolder: string,
  { retention, interval, folders }: Sweeping,
): () => Promise<void> {
  const { clock, log } = server.options;
  let work = Promise.resolve();
  const enqueue = (what: string, step: () => Promise<unknown>): void => {
    work = work.then(step).then(undefined, (error) => log.warn(`Cannot ${what}: ${messageOf(error)}`)) as Promise<void>;
  };

  const repeat = (pause: Nanos, what: string, step: () => Promise<unknown>): (() => void) => {
    let cancel = (): void => {};
    let isStopped = false;
    const later = (): void => {
      if (!isStopped) cancel = clock.after(pause, () => enqueue(what, () => step().finally(later)));
    };
    later();
    return () => {
      isStopped = true;
      cancel();
    };
  };
  const collector = new FolderCollector(server, allocationsFolder);
  const stops = [
    repeat(interval, 'collect garbage', () => collectGarbage(server, retention)),
    repeat(folders.interval, 'collect old folders', () => collector.trim(folders)),
  ];

  const removals = { waiting: 0, sinceRelease: 0 };
  const noteRemoval = (): void => {
    removals.sinceRelease++;
    if (--removals.waiting > 0 || removals.sinceRelease < MANY_ALLOCATIONS) return;
    removals.sinceRelease = 0;
    enqueue('release memory', releaseMemory);
  };
  const unsubscribe = server.subscribe((changes) => {
    for (const { before, after } of changes.in(server.state.allocations)) {
      if (!before || after) continue;
      const { root } = allocationFolders(allocationsFolder, before.ID);
      removals.waiting++;
      enqueue(`remove ${root}`, () => removeTree(root).finally(noteRemoval));
    }
  });

  return async () => {
    for (const stop of stops) stop();
    for (let awaited: Promise<void> | undefined; awaited !== work; await awaited) awaited = work;
    unsubscribe();
  };
}
