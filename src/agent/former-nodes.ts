import { rmSync } from 'node:fs';
import { messageOf } from '../base/errors.ts';
import type { LocalNode } from '../model/nodes/local-node.ts';
import { namesIn } from '../runtime/files.ts';
import { allRecordsFolder, fileNameOf, recordsFolder } from '../runtime/folders.ts';
import type { Machine } from '../runtime/machine.ts';
import { killTasksOf } from '../runtime/stopped-node.ts';
import type { Server } from '../server/server.ts';
import { settingOf } from '../server/settings.ts';

/** As much as it takes to reach the tasks of a node that the state does not have. */
export const formerNode = (server: Server, ID: string): LocalNode => ({
  ID,
  Name: ID,
  Ordinal: 0,
  DockerHost: settingOf(server, 'formerEngines')?.[ID],
});

/** Kills the tasks of nodes that the state does not have, as after a restore. No runner would ever look for them. */
export async function clearFormerNodes(server: Server, machine: Machine): Promise<void> {
  const { allocationsFolder, log } = machine;
  const known = new Set(server.state.localNodes.find().map(({ ID }) => fileNameOf(ID)));
  const clear = async (ID: string): Promise<void> => {
    try {
      await killTasksOf(machine, formerNode(server, ID));
      rmSync(recordsFolder(allocationsFolder, ID), { recursive: true, force: true });
    } catch (error) {
      log.warn(`${messageOf(error)} That node is no more, and the next start tries again.`);
    }
  };
  const former = namesIn(allRecordsFolder(allocationsFolder)).filter((name) => !known.has(name));
  await Promise.all(former.map(clear));
}
