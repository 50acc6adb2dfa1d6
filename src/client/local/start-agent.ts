import { spawn } from 'node:child_process';
import { closeSync, openSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import type { Home } from '../../model/cluster/home.ts';
import type { StartOutcome } from '../../model/cluster/local-cluster.ts';
import { inOwnScope } from './agent-scope.ts';
import { prepareHome } from './home.ts';
import { awaitedSuccessor } from './successor.ts';

const GIVE_UP_AFTER_MS = 60_000;
/** How long to wait for the agent that holds the lock before trying for it again: it may be on its way out. */
const TURN_MS = 2000;
const KNOCK_EVERY_MS = 20;
const SEE_LOG = 'See its log with: nomadish cluster logs';

/**
 * Returns once an agent serves the home, and says whether it was this call that started it.
 * Racing commands each launch one. The home's lock lets one through, and the others leave at once.
 */
export async function startAgent(home: Home, agentFlags: readonly string[] = []): Promise<boolean> {
  prepareHome(home);
  for (const deadline = Date.now() + GIVE_UP_AFTER_MS; Date.now() < deadline; ) {
    const outcome = await launch(home, agentFlags);
    if (outcome.kind === 'ready') return true;
    if (outcome.kind === 'failed') {
      // A successor that cannot start must not keep the older version out.
      rmSync(home.successorNote, { force: true });
      throw new UserError(outcome.message, outcome);
    }
    for (const turnEnds = Date.now() + TURN_MS; Date.now() < turnEnds; await sleep(KNOCK_EVERY_MS)) {
      if (await isListening(home)) return false;
    }
  }
  throw new UserError(`An agent holds ${home.folder} but does not answer.`, {
    code: 'unavailable',
    next: SEE_LOG,
  });
}

export const isListening = (home: Home): Promise<boolean> =>
  new Promise((resolve) => {
    const socket = connect(home.socket);
    socket.once('error', () => resolve(false));
    socket.once('connect', () => {
      socket.destroy();
      resolve(true);
    });
  });

export const ownCommand = (): string[] => [process.execPath, process.argv[1] ?? ''];

function launch(home: Home, agentFlags: readonly string[]): Promise<StartOutcome> {
  const log = openSync(home.logFile, 'a', 0o600);
  const { Command, Environment } = awaitedSuccessor(home) ?? { Command: ownCommand(), Environment: process.env };
  const [program = '', ...args] = [...inOwnScope(), ...Command, 'agent', ...agentFlags];
  const agent = spawn(program, args, {
    cwd: home.folder,
    env: { ...Environment, NOMADISH_HOME: home.folder },
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  });
  closeSync(log);
  const failed = (why: string): StartOutcome => ({
    kind: 'failed',
    code: 'failed',
    message: 'The local agent did not start.',
    why,
    next: SEE_LOG,
  });
  return new Promise<StartOutcome>((resolve) => {
    agent.once('message', (outcome) => resolve(outcome as StartOutcome));
    agent.once('error', (error) => resolve(failed(error.message)));
    agent.once('close', (code, signal) => resolve(failed(`It ended with ${signal ?? `exit code ${code}`}.`)));
    setTimeout(() => resolve(failed(`It was not ready after ${GIVE_UP_AFTER_MS / 1000} s.`)), GIVE_UP_AFTER_MS).unref();
  }).finally(() => {
    if (agent.connected) agent.disconnect();
    agent.unref();
  });
}

/** In an agent: whether `launch` started it, and waits to hear how that went. */
export const hasStarter = (): boolean => process.connected === true;

export function tellStarter(outcome: StartOutcome): void {
  // The starter may have gone, which is no reason to stop.
  if (hasStarter()) process.send?.(outcome, () => {});
}

export const failureOutcome = ({ code, message, why, next }: UserError): StartOutcome => ({
  kind: 'failed',
  code,
  message,
  why,
  next,
});
