import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { userInfo } from 'node:os';
import { thisPlatform } from '../../system/platform/this-platform.ts';

const TIME_LIMIT_MS = 3000;

export interface Login {
  /** As in /proc/self/cgroup. */
  readonly cgroups: string;
  readonly isRoot: boolean;
  /** Whether systemd keeps this user's own units after their last session has ended. */
  readonly lingers: boolean;
  readonly environment: NodeJS.ProcessEnv;
}

/**
 * The words to put before the agent's command line to give it a cgroup to itself. With cgroups v2 it cannot limit tasks
 * from the one that it would share with a login shell. `systemd-run --scope` becomes the agent, and keeps its streams.
 */
export function inOwnScope(login: Login | undefined = currentLogin()): string[] {
  if (!login?.cgroups.startsWith('0::/user.slice/')) return [];
  // A terminal of the desktop is one of the user's own units already. From any other session, an agent would outlive
  // the login where it is, and would be ended with its tasks if it moved.
  if (!login.isRoot && !login.lingers && !/\/user@\d+\.service\//.test(login.cgroups)) return [];
  const options = [...(login.isRoot ? [] : ['--user']), '--scope', '--quiet', '--collect', '--property=Delegate=yes'];
  const trial = spawnSync('systemd-run', [...options, '--', 'true'], {
    env: login.environment,
    stdio: 'ignore',
    timeout: TIME_LIMIT_MS,
  });
  return trial.status === 0 ? ['systemd-run', ...options, '--'] : [];
}

function currentLogin(): Login | undefined {
  try {
    const cgroups = thisPlatform().cgroupsOf(process.pid);
    const { uid, username } = userInfo();
    const lingers = existsSync(`/var/lib/systemd/linger/${username}`);
    return { cgroups, isRoot: uid === 0, lingers, environment: process.env };
  } catch {
    return undefined;
  }
}
