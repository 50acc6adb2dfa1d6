import { statSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { decodeRawExecConfig } from '../../../jobspec/drivers/raw-exec.ts';
import type { StringMap } from '../../../model/record.ts';
import { readJson } from '../../files.ts';
import { processTableReader } from '../../host/process-table.ts';
import { StartFailure } from '../../start-failure.ts';
import { Bell } from '../../waiting.ts';
import type { Driver, DriverHealth, Launch, Run } from '../driver.ts';
import { findOnPath, findProgram, isOnPath } from './find-program.ts';
import { MARKER_VARIABLE, markerOf, type ProcessTools, WrappedTask } from './wrapped-task.ts';
import { CLAIM_FILE, type Claim, type Command, startWrapped } from './wrapper.ts';

const SYSTEM_PATH = ['/usr/bin', '/bin'].join(delimiter);

/** All that a task inherits. The rest of the agent's environment is some shell's, and may hold its owner's secrets. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_[A-Z]+)$/;

export interface RawExecOptions extends Omit<ProcessTools, 'readProcessTable'> {
  readonly environment: Readonly<Record<string, string | undefined>>;
  takeTurn(): Promise<void>;
}

/** Runs a program as the agent's user, with no isolation. */
export function rawExecDriver({ environment, takeTurn, ...options }: RawExecOptions): Driver {
  const { platform } = options;
  const tools = { ...options, readProcessTable: processTableReader(platform) };
  const inherited = Object.entries(environment).filter(([name, value]) => INHERITED.test(name) && value !== undefined);
  const searchPath = [SYSTEM_PATH, environment.PATH ?? ''].join(delimiter);
  const missing = ['split', 'sleep', 'cat', ...platform.ownGroupPrograms].filter((name) => !isOnPath(name, searchPath));
  const health: DriverHealth =
    missing.length === 0
      ? { state: 'healthy', description: 'Healthy' }
      : { state: 'undetected', description: `Cannot find ${missing.join(', ')} on the agent's PATH` };

  return {
    stopSignal: 'SIGINT',
    inheritedEnvironment: { PATH: SYSTEM_PATH, ...(Object.fromEntries(inherited) as StringMap) },
    foldersSeenByTask: (folders) => folders,
    health: () => health,
    async start(run, launch) {
      const command = pinned(commandOf(run, launch), launch.resources.Cpu.ReservedCores, run, searchPath);
      await takeTurn();
      launch.unwanted.throwIfAborted();
      const bell = new Bell();
      return new WrappedTask(run, await startWrapped(run, command, { platform, searchPath }, bell.ring), tools, bell);
    },
    async recover(run) {
      const claim = readJson<Claim>(join(run.folder, CLAIM_FILE));
      const task = claim && new WrappedTask(run, claim, tools, new Bell());
      if (!task?.hasVanished) return task;
      await task.destroy();
      return undefined;
    },
  };
}

function commandOf(run: Run, { config, environment, folders }: Launch): Command {
  const { command, args, work_dir } = decodeRawExecConfig(config);
  const workingFolder = resolve(folders.root, work_dir);
  if (!statSync(workingFolder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new StartFailure('driver', `work_dir "${workingFolder}" is not a folder`);
  }
  if (args.some((arg) => arg.includes('\0'))) throw new StartFailure('validation', 'args cannot hold a NUL character');
  return {
    program: findProgram(command, folders, environment.PATH ?? ''),
    args,
    environment: { ...environment, [MARKER_VARIABLE]: markerOf(run) },
    workingFolder,
  };
}

/** `taskset` becomes the program that it starts, so the task keeps its pid. */
function pinned(command: Command, cores: readonly number[] | null, run: Run, searchPath: string): Command {
  if (!cores) return command;
  const taskset = findOnPath('taskset', searchPath);
  if (taskset) return { ...command, program: taskset, args: ['-c', cores.join(','), command.program, ...command.args] };
  run.announce('The task is not pinned to its cores, since this machine has no taskset');
  return command;
}
