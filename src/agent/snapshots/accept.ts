import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Readable } from 'node:stream';
import { UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import { encodeRehearsal } from '../../model/cluster/rehearsal.ts';
import type { Restored, SnapshotSummary } from '../../model/cluster/snapshot.ts';
import { namesIn } from '../../runtime/files.ts';
import { flush, moveDurably } from '../../state/durable-files.ts';
import { tryLock } from '../../state/lock.ts';
import { DATABASE } from './archive.ts';
import { openSnapshot } from './inspect.ts';
import { ACCEPTED, finishRestore, hasState, PLAN, type Plan, REPLACED } from './restore.ts';
import { withScratch } from './scratch.ts';

/**
 * Checks a snapshot, and commits the home to it. If this rejects, nothing has changed. The caller holds the home's lock.
 * `lastWord` may still refuse; nothing else runs between it and the commitment.
 */
export const acceptRestore = (
  home: Home,
  source: Readable,
  lastWord: (snapshot: SnapshotSummary) => void,
): Promise<Restored> =>
  withScratch(home.privateFolder, 'restore the snapshot', async (folder) => {
    const snapshot = await openSnapshot(source, folder);
    assertSameKind(home, snapshot);
    const plan: Plan = { origin: snapshot.Home, keptAs: REPLACED + new Date().toISOString().replace(/[-:]/g, '') };
    writeFileSync(join(folder, PLAN), JSON.stringify(plan));
    const keys = namesIn(join(folder, 'keys')).map((name) => `keys/${name}`);
    if (snapshot.Rehearsal)
      writeFileSync(join(folder, basename(home.rehearsalNote)), encodeRehearsal(snapshot.Rehearsal));
    for (const name of [DATABASE, PLAN, ...keys, ...(keys.length > 0 ? ['keys'] : []), '.']) flush(join(folder, name));
    lastWord(snapshot);
    if (existsSync(join(home.privateFolder, ACCEPTED)))
      throw new UserError('Another restore is under way.', { code: 'conflict' });
    moveDurably(folder, join(home.privateFolder, ACCEPTED));
    return hasState(home) ? { KeptIn: join(home.privateFolder, plan.keptAs) } : {};
  });

/** For a home whose agent may be unable to start. Undefined if an agent has it. */
export async function restoreUnattended(
  home: Home,
  source: () => Readable,
  lastWord: (snapshot: SnapshotSummary) => void,
): Promise<Restored | undefined> {
  const releaseLock = tryLock(home.lockFile);
  if (!releaseLock) return undefined;
  try {
    // One that cannot get past its first step has moved nothing, and must not stand in the way of another.
    await finishRestore(home).catch((error: unknown) => {
      if (!existsSync(join(home.privateFolder, ACCEPTED))) throw error;
      rmSync(join(home.privateFolder, ACCEPTED), { recursive: true });
    });
    const restored = await acceptRestore(home, source(), lastWord);
    await finishRestore(home);
    return restored;
  } finally {
    releaseLock();
  }
}

/** Else real tasks would be left to an agent that cannot reach them, or begin to run where nothing was meant to. */
function assertSameKind(home: Home, { Rehearsal }: SnapshotSummary): void {
  if (!hasState(home) || existsSync(home.rehearsalNote) === Boolean(Rehearsal)) return;
  const [saved, target] = Rehearsal
    ? ['a rehearsal', 'runs real tasks']
    : ['a cluster that runs tasks', 'is a rehearsal'];
  throw new UserError(`The snapshot is of ${saved}, and the cluster in ${home.folder} ${target}.`, {
    code: 'conflict',
    next: 'Set NOMADISH_HOME to a new folder, and restore it there.',
  });
}
