import { messageOf } from '../base/errors.ts';
import type { Nanos } from '../base/time.ts';
import type { Retention } from '../model/collection.ts';
import { allocationFolders } from '../runtime/folders.ts';
import { collectGarbage } from '../server/collection.ts';
import type { Server } from '../server/server.ts';
import { removeTree } from '../system/remove-tree.ts';

export interface Sweeping {
  readonly retention: Retention;
  readonly interval: Nanos;
}

/** Collects garbage at intervals, and removes the folder of each allocation that is collected. Returns a way to stop. */
export function startSweeper(
  server: Server,
  allocationsFolder: string,
  { retention, interval }: Sweeping,
): () => Promise<void> {
  const { clock, log } = server.options;
  let cancelTimer = (): void => {};
  let work = Promise.resolve();
  const enqueue = (what: string, step: () => Promise<unknown>): void => {
    work = work.then(step).then(undefined, (error) => log.warn(`Cannot ${what}: ${messageOf(error)}`)) as Promise<void>;
  };

  const sweepLater = (): void => {
    cancelTimer = clock.at(clock.now() + interval, () => {
      enqueue('collect garbage', () => collectGarbage(server, retention));
      sweepLater();
    });
  };
  sweepLater();

  const unsubscribe = server.subscribe((changes) => {
    for (const { before, after } of changes.in(server.state.allocations)) {
      if (!before || after) continue;
      const { root } = allocationFolders(allocationsFolder, before.ID);
      enqueue(`remove ${root}`, () => removeTree(root));
    }
  });

  return async () => {
    cancelTimer();
    for (let awaited: Promise<void> | undefined; awaited !== work; await awaited) awaited = work;
    unsubscribe();
  };
}
