import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** The processes beneath one. Nomad's executors start sessions of their own, so no group holds them all. */
export function descendantsOf(pid: number): number[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).trim().split('\n');
  const rows = table.map((line) => line.trim().split(/\s+/).map(Number));
  const beneath = (parent: number) =>
    rows.filter((row) => row[1] === parent).flatMap(([child]) => [child, ...beneath(child)]);
  return beneath(pid);
}

export function killAll(pids: number[]) {
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
}

/** As root, Nomad mounts a tmpfs for each task's secrets, and leaves it behind. */
export function unmountBeneath(folder: string) {
  if (!existsSync('/proc/mounts')) return;
  const points = readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .map((line) => line.split(' ')[1]);
  const own = points.filter((point) => point?.startsWith(`${folder}/`));
  if (own.length > 0) execFileSync('umount', ['--lazy', ...own.sort().reverse()]);
}
