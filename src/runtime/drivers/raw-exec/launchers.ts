// The steps that a launcher is made of. Each becomes what follows it, so the task keeps its pid.

import type { StringMap } from '../../../model/record.ts';
import { StartFailure } from '../../start-failure.ts';
import { type Account, isRoot } from '../../task-user.ts';
import type { Launch, Run } from '../driver.ts';
import { quoted } from './command.ts';
import { isOnPath } from './find-program.ts';

/** A line of shell that moves its own process. */
export const joiningCgroup = (folder: string): string => `echo $$ >${quoted(`${folder}/cgroup.procs`)}`;

export function pinning({ resources }: Launch, run: Run, searchPath: string): string[] {
  const cores = resources.Cpu.ReservedCores;
  if (!cores) return [];
  if (isOnPath('taskset', searchPath)) return ['taskset', '-c', cores.join(',')];
  run.announce('The task is not pinned to its cores, since this machine has no taskset');
  return [];
}

export function joiningNetwork({ network, task }: Launch): string[] {
  if (!network) return [];
  if (isRoot()) return ['nsenter', `--net=${network.namespacePath}`, '--'];
  const why = `only an agent that runs as root can put a ${task.Driver} task in a group's network`;
  throw new StartFailure('validation', `cannot use network mode "${network.address ? 'bridge' : 'none'}": ${why}`);
}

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
