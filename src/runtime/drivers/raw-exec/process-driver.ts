import { delimiter, join } from 'node:path';
import { MARKER_VARIABLE } from '../../../model/allocations/task-marker.ts';
import type { StringMap } from '../../../model/record.ts';
import { readJson } from '../../files.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { Bell } from '../../waiting.ts';
import type { Launch, Run } from '../driver.ts';
import type { Command } from './command.ts';
import { isOnPath } from './find-program.ts';
import { markerOf, type ProcessTools, WrappedTask } from './wrapped-task.ts';
import { CLAIM_FILE, type Claim, startWrapped } from './wrapper.ts';

export const SYSTEM_PATH = ['/usr/bin', '/bin'].join(delimiter);

/** What the drivers that run the host's programs have of the machine. */
export interface ProcessHost extends Pick<ProcessTools, 'platform' | 'clock' | 'log' | 'readProcessTable'> {
  /** The agent's own. */
  readonly environment: Readonly<Record<string, string | undefined>>;
  takeTurn(place: 'first'): Promise<void>;
}

export const searchPathOf = ({ environment }: ProcessHost): string =>
  [SYSTEM_PATH, environment.PATH ?? ''].join(delimiter);

export const variablesMatching = (names: RegExp, { environment }: ProcessHost): StringMap =>
  Object.fromEntries(
    Object.entries(environment).flatMap(([name, value]) =>
      names.test(name) && value !== undefined ? [[name, value]] : [],
    ),
  );

/** Says which of these programs, and of those that the wrapper needs, the machine lacks. */
export function missingPrograms(host: ProcessHost, others: readonly string[] = []): string | undefined {
  const needed = ['split', 'sleep', 'cat', ...host.platform.ownGroupPrograms, ...others];
  const missing = needed.filter((name) => !isOnPath(name, searchPathOf(host)));
  return missing.length > 0 ? `Cannot find ${missing.join(', ')} on the agent's PATH` : undefined;
}

export const marked = (environment: StringMap, run: Run): StringMap => ({
  ...environment,
  [MARKER_VARIABLE]: markerOf(run),
});

export async function startProcess(
  run: Run,
  { unwanted }: Launch,
  command: Command,
  tools: ProcessTools & ProcessHost,
): Promise<WrappedTask> {
  if (command.args.some((arg) => arg.includes('\0'))) {
    throw new StartFailure('validation', 'args cannot hold a NUL character');
  }
  // A task that is ready starts on another core while the next is prepared, and is reported on only once.
  await tools.takeTurn('first');
  unwanted.throwIfAborted();
  const bell = new Bell();
  const task = new WrappedTask(run, await startWrapped(run, command, tools, bell.ring), tools, bell);
  if (command.launcher.length === 0) return task;
  // This fails only if the agent lets go. The task may well be running then, and is the next agent's to find.
  const complaint = await task.launchFailure().catch(() => undefined);
  if (complaint === undefined) return task;
  await task.destroy();
  throw new StartFailure('driver', `cannot launch the task: ${complaint}`, { mayPass: true });
}

export async function recoverProcess(run: Run, tools: ProcessTools): Promise<WrappedTask | undefined> {
  const claim = readJson<Claim>(join(run.folder, CLAIM_FILE));
  const task = claim && new WrappedTask(run, claim, tools);
  if (!task?.hasVanished) return task;
  await task.destroy();
  return undefined;
}
