import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Nanos, SECOND } from '../base/time.ts';
import { namesIn } from './files.ts';
import { allocationFolders, allRecordsFolder, fileNameOf } from './folders.ts';
import type { Machine } from './machine.ts';
import { removeNetwork } from './network/allocation-network.ts';
import { killTask } from './stopping.ts';
import { type RunPlace, runOf, type TaskRecord } from './task/record.ts';
import { taskRecordsIn } from './task/record-file.ts';
import { endsWithin } from './waiting.ts';

/** For a driver to find a task and signal it. */
const TIME_TO_REACH: Nanos = 2 * SECOND;

/** A node has records of an allocation from before it starts anything of it until all of that is gone. */
export function isAttended(allocationsFolder: string, allocationId: string, hasNode = (_id: string) => true): boolean {
  const all = allRecordsFolder(allocationsFolder);
  return namesIn(all).some((nodeId) => existsSync(join(all, nodeId, fileNameOf(allocationId))) && hasNode(nodeId));
}

/** Gives each task its `kill_signal`, and its `kill_timeout` up to `longest`. What fails is left to `removeOrphan`. */
export async function stopOrphan(
  machine: Machine,
  allocationId: string,
  recordsFolder: string,
  released: AbortSignal,
  longest: Nanos,
): Promise<void> {
  const { drivers, clock } = machine;
  const place = unattendedPlace(machine, allocationId, recordsFolder, released);
  const stop = async (record: TaskRecord): Promise<void> => {
    const { run } = record;
    if (!run || run.isInterrupted || run.exit !== undefined) return;
    const timeout = Math.min(run.kill.timeout, longest);
    const found = Promise.resolve(drivers.get(run.driver)?.recover(runOf(record, run, place)));
    const killed = found.then((task) => task && killTask(task, run.kill.signal, timeout, clock));
    await endsWithin(clock, timeout + TIME_TO_REACH, killed);
  };
  await Promise.allSettled(taskRecordsIn(recordsFolder).map(stop));
}

/** Kills what is left of an allocation that the server gave up while no agent ran. Its folder and logs stay. */
export async function removeOrphan(
  machine: Machine,
  allocationId: string,
  recordsFolder: string,
  released: AbortSignal,
): Promise<void> {
  const { drivers, log } = machine;
  const place = unattendedPlace(machine, allocationId, recordsFolder, released);
  try {
    for (const record of taskRecordsIn(recordsFolder)) {
      const task = record.run && (await drivers.get(record.run.driver)?.recover(runOf(record, record.run, place)));
      await task?.destroy();
    }
    await removeNetwork(machine, allocationId, recordsFolder, released);
    rmSync(recordsFolder, { recursive: true, force: true });
  } catch (error) {
    if (!released.aborted) log.error(`Cannot remove what is left of allocation ${allocationId}`, error);
  }
}

/** For reaching the tasks of an allocation that has no runner. */
export const unattendedPlace = (
  { allocationsFolder, log }: Machine,
  allocationId: string,
  recordsFolder: string,
  released: AbortSignal,
): RunPlace => ({
  allocationId,
  recordsFolder,
  logsFolder: allocationFolders(allocationsFolder, allocationId).logs,
  released,
  announce: (message) => log.info(message),
  mayPostpone: () => false,
});
