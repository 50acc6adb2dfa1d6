// The steps that a launcher is made of. Each becomes what follows it, so the task keeps its pid.

import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { RawExecConfig } from '../../../jobspec/drivers/raw-exec.ts';
import type { StringMap } from '../../../model/record.ts';
import { thisPlatform } from '../../../system/platform/this-platform.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { type Account, isRoot } from '../../task/user.ts';
import type { Launch, Run } from '../driver.ts';
import { quoted } from './command.ts';
import { isOnPath } from './find-program.ts';

const CGROUP_ROOT = '/sys/fs/cgroup';

/** The operator's own, which are joined and never made. */
export function cgroupsOf({ cgroup_v1_override: ofV1, cgroup_v2_override: ofV2 }: RawExecConfig): string[] {
  const folders = [
    ...Object.entries(ofV1).map(([controller, path]) => resolve(CGROUP_ROOT, controller, path)),
    ...(ofV2 ? [resolve(CGROUP_ROOT, ofV2)] : []),
  ];
  const missing = folders.find((folder) => !existsSync(join(folder, 'cgroup.procs')));
  if (missing) throw new StartFailure('driver', `the cgroup ${missing} does not exist`);
  return folders;
}

/** A line of shell that moves its own process. */
export const joiningCgroup = (folder: string): string => `echo $$ >${quoted(`${folder}/cgroup.procs`)}`;

/** Lines of shell likewise. */
export function raisingOomScore({ oom_score_adj: score }: RawExecConfig, run: Run): string[] {
  if (score <= 0) return [];
  if (thisPlatform().isLinux) return [`echo ${score} >/proc/self/oom_score_adj`];
  run.announce('oom_score_adj has no effect, since this machine does not run Linux');
  return [];
}

export function pinning({ resources }: Launch, run: Run, searchPath: string): string[] {
  const cores = resources.Cpu.ReservedCores;
  if (!cores) return [];
  if (isOnPath('taskset', searchPath)) return ['taskset', '-c', cores.join(',')];
  run.announce('The task is not pinned to its cores, since this machine has no taskset');
  return [];
}

export function joiningNetwork({ network, task }: Launch): string[] {
  if (!network) return [];
  if (isRoot() && thisPlatform().isLinux) return ['nsenter', `--net=${network.namespacePath}`, '--'];
  const why = `only an agent that runs as root on Linux can put a ${task.Driver} task in a group's network`;
  throw new StartFailure('validation', `cannot use network mode "${network.address ? 'bridge' : 'none'}": ${why}`);
}

export const becomingUser = (account: Account | undefined): string[] =>
  account ? ['setpriv', ...idsOf(account), '--'] : [];

/** Options for `setpriv`. */
export const idsOf = ({ uid, gid, groups }: Account): string[] => [
  `--reuid=${uid}`,
  `--regid=${gid}`,
  groups.length > 0 ? `--groups=${groups.join(',')}` : '--clear-groups',
];

/** The task's variables, with its user's in place of the agent's. Its own `env` still wins. */
export function environmentAs(account: Account | undefined, { environment, task }: Launch): StringMap {
  if (!account) return environment;
  const ofUser = Object.entries({ HOME: account.home, USER: account.name, LOGNAME: account.name });
  return { ...environment, ...Object.fromEntries(ofUser.filter(([name]) => task.Env?.[name] === undefined)) };
}

/**
 * A shell controls jobs only if it can name its process group, so in a sandbox the session begins among the sandbox's
 * pids. That is beyond the reach of a signal to our group, so it is made to end with its parent.
 */
export const TAKING_TERMINAL = ['setsid', '--ctty', 'setpriv', '--pdeathsig', 'KILL', '--'];

/** In a sandbox, `$$` means nothing to the agent. The host's /proc, open for this one line, gives the pid that does. */
export const PID_IN_SANDBOX = {
  opening: '6</proc',
  recording: 'read -r pid _ </dev/fd/6/self/stat || exit; echo $pid >&5',
};
