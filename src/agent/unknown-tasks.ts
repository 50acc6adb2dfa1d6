import { join } from 'node:path';
import { type Nanos, SECOND } from '../base/time.ts';
import { namesIn } from '../runtime/files.ts';
import { allRecordsFolder, recordsFolder } from '../runtime/folders.ts';
import type { Machine } from '../runtime/machine.ts';
import { machineOf } from '../runtime/node-runner.ts';
import { stopOrphan } from '../runtime/orphans.ts';
import { sharedController } from '../runtime/waiting.ts';
import type { Server } from '../server/server.ts';
import { formerNode } from './former-nodes.ts';

/** The agent is not ready meanwhile, and a command waits a minute for that. */
const LONGEST_KILL_TIMEOUT: Nanos = 30 * SECOND;

/**
 * Stops the tasks of allocations that the state does not have, as after a restore. It comes before any node starts,
 * since what the state does have may need their ports and volumes. Their nodes then clear away what is left.
 */
export async function stopUnknownTasks(server: Server, host: Machine): Promise<void> {
  const { state } = server;
  const released = sharedController();
  const stopThoseOf = async (nodeId: string): Promise<unknown> => {
    const node = state.localNodes.get(nodeId) ?? formerNode(server, nodeId);
    const folder = recordsFolder(host.allocationsFolder, nodeId);
    const unknown = namesIn(folder).filter((id) => !state.allocations.get(id));
    if (node.Stopped || unknown.length === 0) return;
    const machine = await machineOf(host, node);
    return Promise.all(
      unknown.map((id) => stopOrphan(machine, id, join(folder, id), released.signal, LONGEST_KILL_TIMEOUT)),
    );
  };
  await Promise.allSettled(namesIn(allRecordsFolder(host.allocationsFolder)).map(stopThoseOf));
  released.abort();
}
