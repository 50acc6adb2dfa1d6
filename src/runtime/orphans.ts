import { rmSync } from 'node:fs';
import { allocationFolders } from './folders.ts';
import type { Machine } from './machine.ts';
import { runOf, taskRecordsIn } from './task-record.ts';

/** Kills what is left of an allocation that the server gave up while no agent ran. Its folder and logs stay. */
export async function removeOrphan(
  machine: Machine,
  allocationId: string,
  recordsFolder: string,
  released: AbortSignal,
): Promise<void> {
  const { drivers, allocationsFolder, log } = machine;
  const logsFolder = allocationFolders(allocationsFolder, allocationId).logs;
  const place = {
    allocationId,
    recordsFolder,
    logsFolder,
    released,
    announce: (message: string) => log.info(message),
    mayPostpone: () => false,
  };
  try {
    for (const record of taskRecordsIn(recordsFolder)) {
      const task = record.run && (await drivers.get(record.run.driver)?.recover(runOf(record, record.run, place)));
      await task?.destroy();
    }
    rmSync(recordsFolder, { recursive: true, force: true });
  } catch (error) {
    if (!released.aborted) log.error(`Cannot remove what is left of allocation ${allocationId}`, error);
  }
}
