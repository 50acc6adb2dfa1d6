// The launchers that make a sandbox, and that enter one.

import { CAPABILITIES, type ExecConfig } from '../../../jobspec/drivers/exec.ts';
import { readText } from '../../files.ts';
import { StartFailure } from '../../task/start-failure.ts';
import { type Account, isRoot } from '../../task/user.ts';
import { findOnPath } from '../raw-exec/find-program.ts';
import { idsOf } from '../raw-exec/launchers.ts';
import type { ProcessHost } from '../raw-exec/process-driver.ts';

export type SandboxConfig = Omit<ExecConfig, 'command' | 'args'>;

export interface Sandbox extends SandboxConfig {
  /** Who the task is in its own eyes. */
  readonly account: Account;
  readonly bubblewrap: string;
}

export const SANDBOX_PROGRAMS = ['bwrap', 'setpriv', 'nsenter'];

/** One on the agent's PATH comes first, since the system's may be too old. */
export const bubblewrapOf = ({ environment }: ProcessHost): string =>
  findOnPath('bwrap', environment.PATH ?? '') ?? 'bwrap';

/** What Nomad gives every task. With `setuid` among them, no user would be unprivileged, so here only root has them. */
const OF_ROOT = `audit_write chown dac_override fowner fsetid kill mknod net_bind_service setfcap setgid setpcap setuid
  sys_chroot`.split(/\s+/);
const OF_OTHERS = ['net_bind_service'];

/**
 * With `--dev`, a user other than root gets a second user namespace inside the first, and `nsenter` finds no way in.
 * So that user's /dev is made by hand, and has no /dev/pts.
 */
const DEVICES_BY_HAND = [
  ...['--tmpfs', '/dev'],
  ...['null', 'zero', 'full', 'random', 'urandom', 'tty'].flatMap((name) => [
    '--dev-bind',
    `/dev/${name}`,
    `/dev/${name}`,
  ]),
  ...['stdin', 'stdout', 'stderr'].flatMap((name, number) => ['--symlink', `/proc/self/fd/${number}`, `/dev/${name}`]),
  ...['--symlink', '/proc/self/fd', '/dev/fd'],
];

/** `mounts` and `devices` are bubblewrap's options for the task's view. */
export const makingSandbox = (
  sandbox: Sandbox,
  mounts: readonly string[],
  devices: readonly string[] = [],
): string[] => [
  sandbox.bubblewrap,
  ...(isRoot() ? [] : ['--unshare-user', '--uid', String(sandbox.account.uid), '--gid', String(sandbox.account.gid)]),
  ...(sandbox.pid_mode === 'host' ? [] : ['--unshare-pid']),
  ...(sandbox.ipc_mode === 'host' ? [] : ['--unshare-ipc']),
  ...mounts,
  ...['--proc', '/proc', ...(isRoot() ? ['--dev', '/dev'] : DEVICES_BY_HAND), '--perms', '1777', '--tmpfs', '/dev/shm'],
  ...devices,
  // To hold a lock, bubblewrap keeps a process inside even among the host's pids. It is the way in for `enteringSandbox`.
  ...['--lock-file', '/dev/null'],
  // That parent is the wrapper, not the agent.
  ...['--die-with-parent', '--chdir', '/', '--'],
  // What the task signals as its own group must not include bubblewrap.
  'setsid',
  ...droppingRights(sandbox),
];

/** The namespaces are those of bubblewrap's own process: the task could have moved to ones of its own making. */
export const enteringSandbox = (sandbox: Sandbox, keeperPid: number): string[] => [
  ...['nsenter', '--target', String(keeperPid), '--mount'],
  ...(isRoot() ? [] : ['--user', '--preserve-credentials']),
  ...(sandbox.pid_mode === 'host' ? [] : ['--pid']),
  ...(sandbox.ipc_mode === 'host' ? [] : ['--ipc']),
  '--',
  ...droppingRights(sandbox),
];

/** For root, bubblewrap's `--uid` would only change how the user looks from inside. */
function droppingRights(sandbox: Sandbox): string[] {
  if (isRoot()) return ['setpriv', ...idsOf(sandbox.account), ...capabilityOptions(sandbox), '--no-new-privs', '--'];
  if (sandbox.cap_add.length === 0) return ['setpriv', '--no-new-privs', '--'];
  throw new StartFailure('validation', 'cannot use cap_add: only an agent that runs as root can grant capabilities');
}

function capabilityOptions({ cap_add: added, cap_drop: dropped, account }: Sandbox): string[] {
  const ours = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readText('/proc/self/status') ?? '')?.[1] ?? 0}`);
  const available = CAPABILITIES.filter((_, number) => (ours >> BigInt(number)) & 1n);
  const lacking = added.find((name) => name !== 'all' && !available.includes(name));
  if (lacking) throw new StartFailure('driver', `cannot add the capability ${lacking}: the agent does not have it`);
  const usual = account.uid === 0 ? OF_ROOT : OF_OTHERS;
  const isKept = (name: string): boolean =>
    added.includes(name) ||
    (!dropped.includes(name) && (added.includes('all') || (!dropped.includes('all') && usual.includes(name))));
  const set = ['-all', ...available.filter(isKept).map((name) => `+cap_${CAPABILITIES.indexOf(name)}`)].join(',');
  return ['bounding-set', 'inh-caps', 'ambient-caps'].map((option) => `--${option}=${set}`);
}
