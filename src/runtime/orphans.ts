import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from './files.ts';
import { allocationFolders, allRecordsFolder, fileNameOf } from './folders.ts';
import type { Machine } from './machine.ts';
import { removeNetwork } from './network/allocation-network.ts';
import { type RunPlace, runOf, taskRecordsIn } from './task/record.ts';

/** A node has records of an allocation from before it starts anything of it until all of that is gone. */
export function isAttended(allocationsFolder: string, allocationId: string, hasNode = (_id: string) => true): boolean {
  const all = allRecordsFolder(allocationsFolder);
  return namesIn(all).some((nodeId) => existsSync(join(all, nodeId, fileNameOf(allocationId))) && hasNode(nodeId));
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
