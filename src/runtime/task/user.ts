import { spawnSync } from 'node:child_process';
import type { Stats } from 'node:fs';
import { userInfo } from 'node:os';
import type { Task } from '../../jobspec/types.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import { StartFailure } from './start-failure.ts';

export interface Account {
  readonly name: string;
  readonly uid: number;
  readonly gid: number;
  readonly groups: readonly number[];
  readonly home: string;
}

/** The ids that Linux itself gives to one who has none, so they need no look-up. */
export const NOBODY: Account = { name: 'nobody', uid: 65_534, gid: 65_534, groups: [], home: '/nonexistent' };

const SANDBOXING_DRIVERS = ['exec', 'java'];
const LOOK_UP = { encoding: 'utf8', env: { PATH: '/usr/bin:/bin' }, timeout: 5000 } as const;

export const isRoot = (): boolean => process.geteuid?.() === 0;

/**
 * Whom the files that are written for a task should belong to. Undefined if they are to stay the agent's: the task runs
 * as the agent does, or in a container. Throws a `StartFailure` for a user that this machine does not have.
 */
export function ownerOf({ Driver, User }: Pick<Task, 'Driver' | 'User'>): Account | undefined {
  const isSandboxed = SANDBOXING_DRIVERS.includes(Driver);
  if (!isSandboxed && Driver !== 'raw_exec') return undefined;
  if (isSandboxed && (User === '' || User === NOBODY.name)) return isRoot() ? NOBODY : undefined;
  if (User === '') return undefined;
  const account = accountOf(User);
  if (account.uid === process.geteuid?.()) return undefined;
  if (isRoot()) return account;
  throw new StartFailure('validation', `cannot run as user "${User}": only an agent that runs as root can change user`);
}

/** A container's user may be anyone, so without an owner it is the allocation's folder that keeps others out. */
export function tokenFileFor(task: Pick<Task, 'Driver' | 'User'>): { mode: number; owner: Account | undefined } {
  const owner = ownerOf(task);
  return { mode: owner ? 0o600 : 0o644, owner };
}

/** Takes a name or a number. It asks the system, since not every user is in /etc/passwd. */
export function accountOf(user: string): Account {
  if (!thisPlatform().isLinux) return ownAccountAs(user);
  const { stdout, error } = spawnSync('getent', ['passwd', '--', user], LOOK_UP);
  if (error) throw new StartFailure('driver', `cannot look up user "${user}": ${error.message}`, { mayPass: true });
  const [name = '', , uid, gid, , home] = stdout.split(':');
  if (home === undefined) throw new StartFailure('validation', `this machine has no user "${user}"`);
  const groups = spawnSync('id', ['-G', '--', name], LOOK_UP).stdout?.match(/\d+/g) ?? [];
  return { name, uid: Number(uid), gid: Number(gid), groups: groups.map(Number), home };
}

/** Other systems have neither `getent` to find a user, nor `setpriv` to become one. */
function ownAccountAs(user: string): Account {
  const { username: name, uid, gid, homedir: home } = userInfo();
  if (user === name || user === String(uid)) return { name, uid, gid, groups: process.getgroups?.() ?? [], home };
  throw new StartFailure('validation', `cannot run as user "${user}": changing user needs Linux`);
}

export const MAY_PASS = 0o1;
export const MAY_WRITE = 0o2;

/** Whether a file's mode gives the user all of these rights. Access control lists are not read. */
export function modeAllows(file: Stats, { uid, gid, groups }: Account, rights: number): boolean {
  const shift = file.uid === uid ? 6 : [gid, ...groups].includes(file.gid) ? 3 : 0;
  return ((file.mode >> shift) & rights) === rights;
}
