// The launchers that make a sandbox, and that enter one.

import { CAPABILITIES, type ExecConfig } from '../../../jobspec/drivers/exec.ts';
import { readText } from '../../files.ts';
import { StartFailure } from '../../start-failure.ts';
import { type Account, isRoot } from '../../task-user.ts';
import { SHELL } from '../raw-exec/command.ts';
import { idsOf } from '../raw-exec/launchers.ts';

export type SandboxConfig = Omit<ExecConfig, 'command' | 'args'>;

export const SANDBOX_PROGRAMS = ['bwrap', 'setpriv', 'nsenter'];

/** What Nomad allows by default. A task that runs as root has them all, and any other may only bind low ports. */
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

/** `mounts` are bubblewrap's options for the task's view. */
export const makingSandbox = (config: SandboxConfig, account: Account, mounts: readonly string[]): string[] => [
  'bwrap',
  ...(isRoot() ? [] : ['--unshare-user', '--uid', String(account.uid), '--gid', String(account.gid)]),
  ...(config.pid_mode === 'host' ? [] : ['--unshare-pid']),
  ...(config.ipc_mode === 'host' ? [] : ['--unshare-ipc']),
  ...mounts,
  ...['--proc', '/proc', ...(isRoot() ? ['--dev', '/dev'] : DEVICES_BY_HAND), '--perms', '1777', '--tmpfs', '/dev/shm'],
  // To hold a lock, bubblewrap keeps a process inside even among the host's pids. It is the way in for `enteringSandbox`.
  ...['--lock-file', '/dev/null'],
  // That parent is the wrapper, not the agent.
  ...['--die-with-parent', '--chdir', '/', '--'],
  // What the task signals as its own group must not include bubblewrap.
  'setsid',
  ...droppingRights(config, account),
];

/** The namespaces are those of bubblewrap's own process: the task could have moved to ones of its own making. */
export const enteringSandbox = (config: SandboxConfig, account: Account, keeperPid: number): string[] => [
  ...['nsenter', '--target', String(keeperPid), '--mount', '--no-fork'],
  ...(isRoot() ? [] : ['--user', '--preserve-credentials']),
  ...(config.pid_mode === 'host' ? [] : ['--pid']),
  ...(config.ipc_mode === 'host' ? [] : ['--ipc']),
  // Only a child is among the sandbox's pids. If `nsenter` were its parent, Ctrl-C would end that, and the session.
  ...['--', SHELL, '-c', 'trap : INT QUIT; "$@"; exit', 'nomadish'],
  ...droppingRights(config, account),
];

/** For root, bubblewrap's `--uid` would only change how the user looks from inside. */
function droppingRights(config: SandboxConfig, account: Account): string[] {
  if (isRoot()) return ['setpriv', ...idsOf(account), ...capabilityOptions(config, account), '--no-new-privs', '--'];
  if (config.cap_add.length === 0) return ['setpriv', '--no-new-privs', '--'];
  throw new StartFailure('validation', 'cannot use cap_add: only an agent that runs as root can grant capabilities');
}

function capabilityOptions({ cap_add: added, cap_drop: dropped }: SandboxConfig, { uid }: Account): string[] {
  const ours = BigInt(`0x${/^CapBnd:\s*(\w+)/m.exec(readText('/proc/self/status') ?? '')?.[1] ?? 0}`);
  const available = CAPABILITIES.filter((_, number) => (ours >> BigInt(number)) & 1n);
  const lacking = added.find((name) => name !== 'all' && !available.includes(name));
  if (lacking) throw new StartFailure('driver', `cannot add the capability ${lacking}: the agent does not have it`);
  const isKept = (name: string): boolean =>
    added.includes(name) ||
    (!dropped.includes(name) &&
      (added.includes('all') || (!dropped.includes('all') && (uid === 0 ? OF_ROOT : OF_OTHERS).includes(name))));
  const set = ['-all', ...available.filter(isKept).map((name) => `+cap_${CAPABILITIES.indexOf(name)}`)].join(',');
  return ['bounding-set', 'inh-caps', 'ambient-caps'].map((option) => `--${option}=${set}`);
}
