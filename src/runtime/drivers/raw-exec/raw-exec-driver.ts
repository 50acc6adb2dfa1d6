import { realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { decodeRawExecConfig } from '../../../jobspec/drivers/raw-exec.ts';
import type { StringMap } from '../../../model/record.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { type Account, isRoot, MAY_PASS, modeAllows, ownerOf } from '../../task/user.ts';
import type { Driver, DriverHealth, Launch, Run } from '../driver.ts';
import { afterRunning, type Command } from './command.ts';
import { findProgram } from './find-program.ts';
import {
  becomingUser,
  cgroupsOf,
  environmentAs,
  joiningCgroup,
  joiningNetwork,
  pinning,
  raisingOomScore,
} from './launchers.ts';
import {
  marked,
  missingPrograms,
  type ProcessHost,
  recoverProcess,
  SYSTEM_PATH,
  searchPathOf,
  startProcess,
  variablesMatching,
} from './process-driver.ts';

/** All that a task inherits. The rest of the agent's environment is some shell's, and may hold its owner's secrets. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_[A-Z]+)$/;

/** Runs a program with no isolation. */
export function rawExecDriver(host: ProcessHost): Driver {
  const searchPath = searchPathOf(host);
  const commandBeside = (run: Run, launch: Launch, [program = '', ...args]: readonly string[]): Command => ({
    ...settingOf(run, launch, searchPath),
    program,
    args,
  });
  const tools = { ...host, searchPath, isSandboxed: false, commandBeside };
  const missing = missingPrograms(host);
  const unenforced = [
    'isolation',
    'memory limits',
    'CPU shares',
    ...(isRoot() && host.platform.isLinux ? [] : ['a change of user']),
  ];
  const health: DriverHealth = missing
    ? { state: 'undetected', description: missing }
    : { state: 'healthy', description: 'Healthy', attributes: { unenforced: unenforced.join(', ') } };

  return {
    stopSignal: 'SIGINT',
    inheritedEnvironment: { PATH: SYSTEM_PATH, ...variablesMatching(INHERITED, host) },
    foldersSeenByTask: (folders) => folders,
    health: () => health,
    async start(run, launch) {
      if (launch.mounts.length > 0) {
        const why = 'the raw_exec driver has no file system of its own to mount it in; use exec or docker';
        throw new StartFailure('validation', `cannot use volume_mount "${launch.mounts[0]?.taskPath}": ${why}`);
      }
      const { command, args } = decodeRawExecConfig(launch.config);
      const setting = settingOf(run, launch, searchPath);
      const program = findProgram(command, launch.folders, launch.environment.PATH ?? '');
      return startProcess(run, launch, { ...setting, program, args }, tools);
    },
    recover: (run) => recoverProcess(run, tools),
  };
}

/** What the task has in common with a command that is run beside it. */
function settingOf(run: Run, launch: Launch, searchPath: string): Omit<Command, 'program' | 'args'> {
  const config = decodeRawExecConfig(launch.config);
  const workingFolder = resolve(launch.folders.root, config.work_dir);
  if (!statSync(workingFolder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new StartFailure('driver', `work_dir "${workingFolder}" is not a folder`);
  }
  const owner = ownerOf(launch.task);
  if (owner) assertWithinReach(launch.folders.root, owner);
  return {
    environment: marked(without(config.denied_envvars, environmentAs(owner, launch)), run),
    workingFolder,
    launcher: [
      ...afterRunning([...cgroupsOf(config).map(joiningCgroup), ...raisingOomScore(config, run)]),
      ...pinning(launch, run, searchPath),
      ...joiningNetwork(launch),
      ...becomingUser(owner),
    ],
    uid: owner?.uid,
  };
}

/** In a pattern, `*` stands for any text. */
function without(patterns: readonly string[], environment: StringMap): StringMap {
  const denied = patterns.map((each) => new RegExp(`^${each.replace(/[^\w*]/g, '\\$&').replace(/\*+/g, '.*')}$`));
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !denied.some((each) => each.test(name))));
}

function assertWithinReach(folder: string, user: Account): void {
  for (let path = realpathSync(folder); path !== dirname(path); path = dirname(path)) {
    if (modeAllows(statSync(path), user, MAY_PASS)) continue;
    const next = 'keep the cluster in a NOMADISH_HOME that it can reach, or use the exec driver';
    throw new StartFailure('driver', `user "${user.name}" cannot reach the task's folder through ${path}: ${next}`);
  }
}
