// A newer command takes over from an older agent. The agent decides whether it goes, so racing commands cannot disagree.

import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import { VERSION } from '../../base/version.ts';
import type { Home } from '../../model/cluster/home.ts';
import { LOCAL_ROUTES, type Succession, type Successor } from '../../model/cluster/local-cluster.ts';
import { socketApi, untilEnded } from './local-cluster.ts';
import { isListening, ownCommand, startAgent } from './start-agent.ts';
import { awaitedSuccessor } from './successor.ts';

const GIVE_UP_AFTER_MS = 60_000;
const ASK_EVERY_MS = 20;

/** Returns once the home has no agent that this version should replace. */
export async function replaceOlderAgent(home: Home, announce: (text: string) => void): Promise<void> {
  let replaced: Succession | undefined;
  for (const deadline = Date.now() + GIVE_UP_AFTER_MS; Date.now() < deadline; await sleep(ASK_EVERY_MS)) {
    if (!(await isListening(home))) {
      if (!(replaced || awaitedSuccessor(home))) return;
      await startAgent(home).catch((error: unknown) => Promise.reject(replaced ? withGap(error, replaced) : error));
    }
    const answer = await offerToSucceed(home);
    if (answer?.Outcome === 'leaving') {
      replaced = answer;
      await untilEnded(answer.Pid);
    } else if (answer) {
      if (answer.Outcome === 'supervised') announce(leftAlone(answer));
      else if (replaced)
        announce(`Replaced the local agent, version ${replaced.Version}, with ${answer.Version}. Its tasks ran on.`);
      return;
    }
  }
  throw new UserError(`The older agent of ${home.folder} does not make way for version ${VERSION}.`, {
    code: 'unavailable',
    next: 'See its log with: nomadish cluster logs',
  });
}

/** Undefined if the agent went meanwhile. */
const offerToSucceed = (home: Home): Promise<Succession | undefined> =>
  socketApi(home)
    .put<Succession>(`${LOCAL_ROUTES}/successor`, { Version: VERSION, Command: ownCommand() } satisfies Successor)
    .catch((error: unknown) => {
      if (error instanceof UserError && error.code === 'unavailable') return undefined;
      throw error;
    });

const leftAlone = ({ Version, Pid }: Succession): string =>
  `The local agent is version ${Version}, and this command ${VERSION}. It runs in the foreground or as a service (process ${Pid}), so restart it there. Its tasks will run on.`;

const withGap = (error: unknown, { Version }: Succession): unknown =>
  error instanceof UserError
    ? new UserError(
        `The local agent, version ${Version}, made way for ${VERSION}, which did not start. Its tasks run on.`,
        {
          code: error.code,
          why: [error.message, error.why].filter(Boolean).join('\n'),
          next: error.next,
        },
      )
    : error;
