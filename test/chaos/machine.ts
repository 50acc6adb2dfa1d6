import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A bystander takes each pid that is given. The shell is init: it reaps orphans, and all else ends with it. */
const INIT = `
  set -e
  busybox ip link set lo up
  mount -t tmpfs tmpfs /run
  mount --bind "$0" /proc/sys/kernel/random/boot_id
  for pid; do
    echo $((pid - 1)) >/proc/sys/kernel/ns_last_pid
    setsid sleep infinity >/dev/null &
  done
  echo
  cat`;

export interface Process {
  pid: number;
  command: string;
  /** Its environment and working folder. */
  marks: string;
}

/** Processes, mounts and a network of its own, all of which a reboot takes away. Files stay. */
export class Machine {
  readonly #bootIdFile: string;
  #holder: ChildProcess;
  /** Pids that meant something before the last boot, and are now those of programs that nobody may touch. */
  bystanders: number[] = [];

  constructor(folder: string) {
    this.#bootIdFile = join(folder, 'boot-id');
  }

  /** Put before a command to run it on the machine. */
  get under() {
    const { pid } = this.#holder;
    return ['nsenter', `--target=${pid}`, '--net', '--mount', `--pid=/proc/${pid}/ns/pid_for_children`];
  }

  async boot(reusedPids: number[] = []) {
    writeFileSync(this.#bootIdFile, `${randomUUID()}\n`);
    this.bystanders = reusedPids.toSorted((a, b) => a - b);
    const namespaces = ['--pid', '--net', '--mount', '--mount-proc', '--fork'];
    this.#holder = spawn(
      'unshare',
      [...namespaces, 'sh', '-c', INIT, this.#bootIdFile, ...this.bystanders.map(String)],
      {
        stdio: ['pipe', 'pipe', 'inherit'],
      },
    );
    const [said] = await Promise.race([once(this.#holder.stdout, 'data'), once(this.#holder, 'exit')]);
    if (!Buffer.isBuffer(said)) throw new Error('the machine did not boot');
  }

  /** No process is warned. */
  async cutPower() {
    if (this.#holder?.exitCode !== null) return;
    this.#holder.stdin.end();
    await once(this.#holder, 'exit');
  }

  /** Those of containers too, by the pids that the machine knows them by. */
  processes(): Process[] {
    const proc = `/proc/${this.#holder.pid}/root/proc`;
    return readdirSync(proc)
      .filter((name) => /^\d+$/.test(name))
      .flatMap((pid) => {
        const words = (file: string) => readFileSync(join(proc, pid, file), 'utf8').replaceAll('\0', ' ');
        try {
          const marks = `${words('environ')} ${readlinkSync(join(proc, pid, 'cwd'))}`;
          return { pid: Number(pid), command: words('cmdline').trim(), marks };
        } catch {
          return []; // It has ended.
        }
      });
  }
}

/** `nsenter` stays outside the machine and passes no signal on, so it is its child that has to be sent one. */
export function childOf({ pid }: ChildProcess): number | undefined {
  return Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')) || undefined;
}
