import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../../../base/errors.ts';
import { thisPlatform } from '../../../system/platform/this-platform.ts';
import { isRoot, NOBODY } from '../../task/user.ts';
import type { DriverHealth } from '../driver.ts';
import { SHELL } from '../raw-exec/command.ts';
import { findOnPath } from '../raw-exec/find-program.ts';
import { missingPrograms, type ProcessHost, searchPathOf } from '../raw-exec/process-driver.ts';
import type { CgroupSite } from './cgroup-site.ts';
import { bubblewrapOf, makingSandbox, SANDBOX_PROGRAMS, type Sandbox } from './sandbox.ts';
import { mountOptions, systemView } from './view.ts';

const PLAIN: Omit<Sandbox, 'bubblewrap'> = {
  account: NOBODY,
  pid_mode: '',
  ipc_mode: '',
  cap_add: [],
  cap_drop: [],
  work_dir: '',
};
const TIME_LIMIT_MS = 10_000;

/** Makes one sandbox, since much can forbid them: a kernel setting, AppArmor, or a container around the agent. */
export async function probeSandbox(host: ProcessHost, site: CgroupSite): Promise<DriverHealth> {
  if (!thisPlatform().isLinux) return { state: 'undetected', description: 'Isolation needs Linux' };
  const PATH = searchPathOf(host);
  const missing = missingPrograms(host, SANDBOX_PROGRAMS);
  const advice = findOnPath('bwrap', PATH) ? 'util-linux' : 'bubblewrap';
  if (missing) return { state: 'undetected', description: `${missing}: install ${advice}, and restart the agent` };
  try {
    const sandbox = { ...PLAIN, bubblewrap: bubblewrapOf(host) };
    const [program = '', ...args] = makingSandbox(sandbox, mountOptions(systemView(), '/'));
    await promisify(execFile)(program, [...args, SHELL, '-c', ':'], {
      env: { PATH },
      cwd: '/',
      timeout: TIME_LIMIT_MS,
    });
  } catch (error) {
    const complaint = (error as { stderr?: string }).stderr?.trim() || messageOf(error).split('\n')[0];
    return { state: 'unhealthy', description: `bubblewrap cannot make a sandbox here: ${complaint}` };
  }
  return { state: 'healthy', description: 'Healthy', attributes: shortcomingsOf(site) };
}

function shortcomingsOf({ memory, cpu, obstacle }: CgroupSite): { readonly unenforced?: string } {
  const limits = [...(memory ? [] : ['memory limits']), ...(cpu ? [] : ['CPU shares'])];
  const all = [
    ...(limits.length > 0 ? [`${limits.join(', ')} (${obstacle})`] : []),
    ...(isRoot() ? [] : ['a change of user (the agent is not root)']),
  ];
  return all.length > 0 ? { unenforced: all.join(', ') } : {};
}
