import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Clock } from '../../../base/clock.ts';
import { systemCodeOf } from '../../../base/errors.ts';
import { MILLISECOND, SECOND } from '../../../base/time.ts';
import type { AllocatedTaskResources } from '../../../model/allocations/allocated-resources.ts';
import { ifPresent, readJson, readText, writeJson } from '../../files.ts';
import { BYTES_PER_MB } from '../../host/facts.ts';
import { sleep } from '../../waiting.ts';
import type { Run, UsageSample } from '../driver.ts';
import { send } from '../raw-exec/signals.ts';
import type { Cgroups } from './cgroup-site.ts';

/** In the run's folder. The next agent may be in another cgroup, and could not work the paths out. */
const RECORD_FILE = 'cgroups';

const SHARES = { min: 2, max: 262_144 };
const MAX_WEIGHT = 10_000;
const NANOS_PER_TICK = 10 * MILLISECOND;
const NANOS_PER_MICROSECOND = 1000;

/** The cgroups of one run. On a machine that allows none, each method does nothing. */
export class TaskCgroups {
  readonly #run: Run;
  readonly #own: Cgroups;

  private constructor(run: Run, own: Cgroups) {
    this.#run = run;
    this.#own = own;
  }

  /** Names them, on disk, so that they are found whenever the agent dies. It does not make them. */
  static plan(run: Run, { version, memory, cpu, cpuTime }: Cgroups): TaskCgroups {
    const task = createHash('sha256').update(run.taskName).digest('hex').slice(0, 8);
    const beneath = (parent: string | undefined): string | undefined =>
      parent && join(parent, `nomadish-${run.allocationId}-${task}-${run.number}`);
    const own = { version, memory: beneath(memory), cpu: beneath(cpu), cpuTime: beneath(cpuTime) };
    writeJson(join(run.folder, RECORD_FILE), own);
    return new TaskCgroups(run, own);
  }

  static of(run: Run): TaskCgroups {
    return new TaskCgroups(run, readJson<Cgroups>(join(run.folder, RECORD_FILE)) ?? { version: 2 });
  }

  get folders(): string[] {
    const { memory, cpu, cpuTime } = this.#own;
    return [...new Set([memory, cpu, cpuTime].filter((folder) => folder !== undefined))];
  }

  /** As in Nomad, memory has a limit, and CPU a share that counts only when the machine is busy. */
  make({ Cpu, Memory }: AllocatedTaskResources): void {
    const { version, memory, cpu } = this.#own;
    for (const folder of this.folders) mkdirSync(folder, { recursive: true });
    const set = (folder: string | undefined, file: string, value: number | string): void => {
      if (folder) writeFileSync(join(folder, file), String(value));
    };
    const isUnlimited = Memory.MemoryMaxMB < 0;
    const reserved = Memory.MemoryMB * BYTES_PER_MB;
    const limit = Math.max(reserved, Memory.MemoryMaxMB * BYTES_PER_MB);
    const shares = Math.min(Math.max(Cpu.CpuShares, SHARES.min), SHARES.max);
    if (!isUnlimited) set(memory, version === 1 ? 'memory.limit_in_bytes' : 'memory.max', limit);
    if (isUnlimited || limit > reserved)
      set(memory, version === 1 ? 'memory.soft_limit_in_bytes' : 'memory.low', reserved);
    // A task that could swap would crawl at its limit rather than fail. Not every kernel has the setting.
    const swap = version === 1 ? 'memory.swappiness' : 'memory.swap.max';
    if (memory && existsSync(join(memory, swap))) set(memory, swap, 0);
    if (version === 1) set(cpu, 'cpu.shares', shares);
    else set(cpu, 'cpu.weight', 1 + Math.floor(((shares - SHARES.min) * (MAX_WEIGHT - 1)) / (SHARES.max - SHARES.min)));
  }

  hasKilledForMemory(): boolean {
    const { version, memory } = this.#own;
    return figuresIn(memory, version === 1 ? 'memory.oom_control' : 'memory.events')('oom_kill') > 0;
  }

  /** Undefined unless they count both memory and CPU time. */
  usage(): Omit<UsageSample, 'time'> | undefined {
    const { version, memory, cpuTime } = this.#own;
    if (!memory || !cpuTime) return undefined;
    const bytes = figuresIn(memory, 'memory.stat');
    const whole = (file: string): number => Number(readText(join(memory, file)) ?? 0);
    const time = figuresIn(cpuTime, version === 1 ? 'cpuacct.stat' : 'cpu.stat');
    if (version === 1) {
      const [Usage, MaxUsage] = [whole('memory.usage_in_bytes'), whole('memory.max_usage_in_bytes')];
      return {
        userCpu: time('user') * NANOS_PER_TICK,
        systemCpu: time('system') * NANOS_PER_TICK,
        memory: { RSS: bytes('rss'), Cache: bytes('cache'), Swap: bytes('swap'), Usage, MaxUsage },
      };
    }
    const [Swap, Usage] = [whole('memory.swap.current'), whole('memory.current')];
    return {
      userCpu: time('user_usec') * NANOS_PER_MICROSECOND,
      systemCpu: time('system_usec') * NANOS_PER_MICROSECOND,
      memory: { RSS: bytes('anon'), Cache: bytes('file'), Swap, Usage },
    };
  }

  /** Kills all that is in them. */
  async remove(clock: Clock): Promise<void> {
    const { released } = this.#run;
    for (const folder of this.folders) {
      for (let pause = MILLISECOND; !isRemoved(folder); pause = Math.min(2 * pause, SECOND)) {
        // A process that the agent's namespace cannot see is listed as 0.
        for (const pid of readText(join(folder, 'cgroup.procs'))?.match(/[1-9]\d*/g) ?? [])
          send(Number(pid), 'SIGKILL');
        await sleep(clock, pause, released);
        released.throwIfAborted();
      }
    }
  }
}

/** Reads a file of `NAME NUMBER` lines. What is not there is zero. */
function figuresIn(folder: string | undefined, file: string): (name: string) => number {
  const text = (folder && readText(join(folder, file))) ?? '';
  return (name) => Number(new RegExp(`^${name} (\\d+)`, 'm').exec(text)?.[1] ?? 0);
}

function isRemoved(folder: string): boolean {
  try {
    ifPresent(() => rmdirSync(folder));
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EBUSY') return false;
    throw error;
  }
}
