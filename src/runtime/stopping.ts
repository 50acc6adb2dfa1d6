import type { Clock } from '../base/clock.ts';
import { type Nanos, SECOND } from '../base/time.ts';
import type { Task } from '../jobspec/types.ts';
import { type Allocation, groupOf } from '../model/allocations/allocation.ts';
import { runsPlugin } from '../model/volumes/csi-plugin.ts';
import { csiRequestsOf } from '../model/volumes/csi-volume.ts';
import { turnToStop } from './allocation/lifecycle.ts';
import type { Driver, RunningTask } from './drivers/driver.ts';
import { unlessWaived } from './hooks/shutdown-delay.ts';
import type { Machine } from './machine.ts';
import { endsWithin } from './waiting.ts';

/**
 * How long past its own delays and timeouts a stop may take before it counts as stuck.
 * A probe takes up to 8 s to find an engine frozen, and its verdict is needed for the reason and for the replacement.
 */
export const STUCK_GRACE: Nanos = 10 * SECOND;

const LONG_QUEUE: Nanos = SECOND;

/** Time counts from when a signal is sent, but the driver may never say that it was. */
const LONGEST_DELIVERY: Nanos = 5 * SECOND;
const FIRST_KILL_PATIENCE: Nanos = 2 * SECOND;
const LONGEST_KILL_PATIENCE: Nanos = 30 * SECOND;

/** When the cluster goes down, storage plugins wait for all that may need them, even for another plugin. */
export const STOP_WAVES: readonly ((allocation: Allocation) => boolean)[] = [
  (allocation) => !runsPlugin(allocation),
  (allocation) => csiRequestsOf(allocation).length > 0,
  () => true,
];

/** The longest that an allocation's own settings let it take to stop. */
export function timeToStop(allocation: Allocation): Nanos {
  const { ShutdownDelay, Tasks } = groupOf(allocation);
  return unlessWaived(allocation, ShutdownDelay) + timeToStopTasks(allocation, Tasks);
}

/** Those that have the same turn stop together. */
export function timeToStopTasks(allocation: Allocation, tasks: readonly Task[]): Nanos {
  const turns = new Map<number, Nanos>();
  for (const task of tasks) {
    const own = unlessWaived(allocation, task.ShutdownDelay) + task.KillTimeout;
    turns.set(turnToStop(task), Math.max(own, turns.get(turnToStop(task)) ?? 0));
  }
  return [...turns.values()].reduce((total, time) => total + time, 0);
}

/**
 * Whether a stop ends within `limit`. When a thousand tasks stop at once, the last wait for the agent and not for
 * their processes, so there is more time for as long as the queue is long.
 */
export async function stopsWithin(
  { clock, takeTurnToStop }: Pick<Machine, 'clock' | 'takeTurnToStop'>,
  limit: Nanos,
  stop: Promise<unknown>,
): Promise<boolean> {
  for (let allowed = limit; !(await endsWithin(clock, allowed, stop)); allowed = STUCK_GRACE) {
    const queuedAt = clock.elapsed();
    if (await Promise.race([stop.then(() => true), takeTurnToStop()])) break;
    if (clock.elapsed() - queuedAt < LONG_QUEUE) return false;
  }
  return true;
}

/** Sends `signal`, then SIGKILL after `timeout` and ever less often, until the task has exited. */
export async function killTask(task: RunningTask, signal: NodeJS.Signals, timeout: Nanos, clock: Clock): Promise<void> {
  const exitsAfter = async (name: NodeJS.Signals, patience: Nanos): Promise<boolean> => {
    const attempt = new AbortController();
    const sent = task.signal(name, attempt.signal);
    const exited = Promise.race([task.exited, sent.then(() => task.exited)]);
    try {
      await endsWithin(clock, LONGEST_DELIVERY, Promise.race([sent, exited]));
      return await endsWithin(clock, patience, exited);
    } finally {
      attempt.abort();
    }
  };
  if (await exitsAfter(signal, timeout)) return;
  let patience = FIRST_KILL_PATIENCE;
  while (!(await exitsAfter('SIGKILL', patience))) patience = Math.min(2 * patience, LONGEST_KILL_PATIENCE);
}

export function whyStuck(taskName: string, driver: Driver | undefined): string {
  const health = driver?.health();
  return health && health.state !== 'healthy'
    ? `task "${taskName}" cannot be stopped: ${health.description}`
    : `task "${taskName}" is still there after SIGKILL`;
}
