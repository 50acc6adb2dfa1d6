import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../base/errors.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import type { LocalNode } from '../model/nodes/local-node.ts';
import { dropMountsOf } from './csi/staging-folders.ts';
import { namesIn } from './files.ts';
import { recordsFolder } from './folders.ts';
import type { Machine } from './machine.ts';
import { removeNetwork } from './network/allocation-network.ts';
import { machineOf } from './node-runner.ts';
import { unattendedPlace } from './orphans.ts';
import { interrupted } from './task/events.ts';
import { endingRun, noting, type RunPlace, runOf, type TaskRecord } from './task/record.ts';
import { saveTaskRecord, taskRecordsIn } from './task/record-file.ts';
import { endsWithin, sharedController } from './waiting.ts';

const LONGEST_KILL: Nanos = 15 * SECOND;

/**
 * Kills the tasks of a node that has no runner, as a power failure would: there is no signal first, and no report.
 * Those that are still wanted start again with the node. Without `allocationIds`, it kills them all, and their
 * volumes' mounts go too.
 */
export async function killTasksOf(host: Machine, node: LocalNode, allocationIds?: readonly string[]): Promise<void> {
  const machine = await machineOf(host, node);
  const folder = recordsFolder(machine.allocationsFolder, node.ID);
  const released = sharedController();
  const kills = (allocationIds ?? namesIn(folder)).flatMap((id) => {
    const place = unattendedPlace(machine, id, join(folder, id), released.signal);
    const tasks = taskRecordsIn(place.recordsFolder).map((record) => kill(machine, record, place));
    const removeItsNetwork = (): Promise<void> => removeNetwork(machine, id, place.recordsFolder, released.signal);
    return [...tasks, Promise.allSettled(tasks).then(removeItsNetwork)];
  });
  const outcomes = Promise.allSettled(kills);
  const isDone = await endsWithin(machine.clock, LONGEST_KILL, outcomes);
  released.abort();
  const failure = isDone ? (await outcomes).find((outcome) => outcome.status === 'rejected') : undefined;
  if (isDone && !failure) return allocationIds ? undefined : dropMountsOf(machine, node.ID);
  throw new UserError(`Some tasks of ${node.Name} may still be running.`, {
    code: 'unavailable',
    why: 'A process will not die, or the Docker engine does not answer.',
    next: `Try again with: nomadish node stop ${node.Name}`,
    cause: failure?.reason,
  });
}

async function kill({ drivers, clock }: Machine, record: TaskRecord, place: RunPlace): Promise<void> {
  if (!record.run) return;
  const run = runOf(record, record.run, place);
  const task = await drivers.get(record.run.driver)?.recover(run);
  if (!task) return;
  const hadEnded = record.run.exit !== undefined || (await task.hasExited());
  // Destroying a container takes its exit code with it.
  if (hadEnded && record.run.exit === undefined) {
    saveTaskRecord(place.recordsFolder, { ...record, run: { ...record.run, exit: (await task.exited) ?? null } });
  }
  await task.destroy();
  if (hadEnded) return;
  place.released.throwIfAborted();
  const now = clock.now();
  saveTaskRecord(place.recordsFolder, endingRun(noting(interrupted)(record, now), now));
  rmSync(run.folder, { recursive: true, force: true });
}
