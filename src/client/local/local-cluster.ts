import { existsSync, rmdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../base/errors.ts';
import { quoteWord } from '../../base/words.ts';
import type { Home } from '../../model/cluster/home.ts';
import { type AgentStatus, type Dormancy, LOCAL_ROUTES } from '../../model/cluster/local-cluster.ts';
import { mountsBeneath } from '../../system/mount-table.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { Api } from '../api/api.ts';
import { socketEndpoint } from '../api/endpoint.ts';
import { isListening, startAgent } from './start-agent.ts';

const AGENT = `${LOCAL_ROUTES}/agent`;
const LONGEST_EXIT_MS = 5000;
const LOOK_EVERY_MS = 10;

export const socketApi = (home: Home): Api => new Api(socketEndpoint(home));

export function dormancyOf(home: Home): Dormancy {
  if (!existsSync(home.databaseFile)) return 'absent';
  return existsSync(home.downMarker) ? 'down' : 'unattended';
}

/** Undefined if no agent runs. It starts none. */
export const agentStatus = async (home: Home): Promise<AgentStatus | undefined> =>
  (await isListening(home)) ? socketApi(home).get(AGENT) : undefined;

export async function bringUp(
  home: Home,
  { nodes, port }: { readonly nodes?: number; readonly port?: number },
): Promise<AgentStatus> {
  if (!(await isListening(home))) await startAgent(home, port === undefined ? [] : [`-port=${port}`]);
  return socketApi(home).put(AGENT, { Nodes: nodes, Port: port });
}

/** Stops every task and then the agent. Says whether there was anything to stop. */
export async function bringDown(home: Home): Promise<boolean> {
  if (!(await isListening(home))) {
    if (dormancyOf(home) !== 'unattended') return false;
    // Tasks outlive an agent that was killed, and only an agent can find them.
    await startAgent(home);
  }
  const { Pid } = await socketApi(home).delete<AgentStatus>(AGENT);
  await untilEnded(Pid);
  return true;
}

/** No event tells of the end of a process that is not our child. */
export async function untilEnded(pid: number): Promise<void> {
  for (const deadline = Date.now() + LONGEST_EXIT_MS; isRunning(pid) && Date.now() < deadline; )
    await sleep(LOOK_EVERY_MS);
}

const stateFolders = (home: Home): string[] => [home.allocationsFolder, home.volumesFolder, home.privateFolder];

/** Undefined unless a mount stands in the way of `removeState`, which no force overcomes. */
export function mountInTheWay(home: Home): UserError | undefined {
  const mounted = stateFolders(home).flatMap(mountsBeneath);
  if (mounted.length === 0) return undefined;
  return new UserError(`Nothing was deleted, since ${mounted[0]} is still mounted.`, {
    code: 'conflict',
    why: "What it holds may be a volume's data, which is not the cluster's to delete.",
    next: `Try again after: sudo umount ${mounted.map(quoteWord).join(' ')}`,
  });
}

/** Removes what nomadish made. Anything else in the folder, the configuration included, stays. */
export async function removeState(home: Home): Promise<void> {
  const refusal = mountInTheWay(home);
  if (refusal) throw refusal;
  try {
    for (const folder of stateFolders(home)) await removeTree(folder);
  } catch (cause) {
    throw new UserError(`Cannot remove all of ${home.folder}.`, {
      code: 'failed',
      why: messageOf(cause),
      next: `A container may have left files that belong to root. Remove ${home.allocationsFolder} and ${home.volumesFolder} as root, and try again.`,
      cause,
    });
  }
  try {
    rmdirSync(home.folder);
  } catch {
    // It holds other files, or is a mount point, or was made for the owner in a folder that is not theirs.
  }
}

const isRunning = (pid: number): boolean => thisPlatform().process(pid) !== undefined;
