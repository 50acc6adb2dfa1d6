import type { Clock } from '../../base/clock.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { isPoststop } from '../../model/allocations/task-roles.ts';
import type { TaskStates } from '../../model/allocations/task-state.ts';
import type { AllocationUsage } from '../../model/allocations/usage.ts';
import { timeToStopTasks } from '../stopping.ts';
import type { Happening } from '../task/events.ts';
import { notRunning, type Restart } from '../task/restart.ts';
import type { TaskRunner } from '../task/runner.ts';
import { totalUsage } from '../task/usage.ts';
import { Conditions, endsWithin, whenAborted } from '../waiting.ts';
import { endingOf, mayStart, turnToStop } from './lifecycle.ts';

/** A task that outlives its SIGKILL keeps those behind it waiting for no longer than this. */
const PATIENCE_PAST_KILL: Nanos = 2 * SECOND;

/** Runs an allocation's tasks, each in its turn. One that has finished may join again while another still runs. */
export class TaskCrew {
  readonly tasks: readonly TaskRunner[];
  readonly #runs = new Set<Promise<void>>();
  readonly changes = new Conditions();
  readonly #onTaskEnd: () => void;

  constructor(tasks: readonly TaskRunner[], onTaskEnd: () => void) {
    this.tasks = tasks;
    this.#onTaskEnd = onTaskEnd;
  }

  get states(): TaskStates {
    return Object.fromEntries(this.tasks.map((task) => [task.name, task.state]));
  }

  get haveAllEnded(): boolean {
    return this.tasks.every((task) => task.state.State === 'dead');
  }

  get mayAnyBeRunning(): boolean {
    return this.tasks.some((task) => task.mayBeRunning);
  }

  /** Whether its poststop tasks have something to follow, and have yet to. */
  get owesPoststop(): boolean {
    const isOwed = ({ role, state }: TaskRunner): boolean => isPoststop(role) && state.State !== 'dead';
    return this.tasks.some(isOwed) && this.tasks.some(({ state, mayBeRunning }) => state.StartedAt || mayBeRunning);
  }

  /** If the tasks that are left must stop, it tells them why. */
  announceEnding(): boolean {
    const ending = endingOf(this.tasks);
    if (ending) for (const task of this.tasks.filter(ending.isFor)) task.emit(ending.news);
    return ending !== undefined;
  }

  async turnToStart(task: TaskRunner, unwanted: AbortSignal): Promise<void> {
    if (mayStart(task, this.tasks)) return;
    const over = new AbortController();
    await Promise.race([
      this.changes.until(() => mayStart(task, this.tasks), over.signal),
      whenAborted(unwanted, over.signal),
    ]);
    over.abort();
  }

  async turnToStop({ role }: TaskRunner, allocation: Allocation, clock: Clock): Promise<void> {
    const ahead = this.tasks.filter((other) => turnToStop(other.role) < turnToStop(role));
    if (ahead.length === 0) return;
    const allowed =
      timeToStopTasks(
        allocation,
        ahead.map((other) => other.task),
      ) + PATIENCE_PAST_KILL;
    await endsWithin(
      clock,
      allowed,
      this.changes.until(() => !ahead.some((other) => other.mayBeRunning)),
    );
  }

  /** The one that is named, or all that run. Throws if that is none. */
  running(name: string | undefined): [TaskRunner, ...TaskRunner[]] {
    const [first, ...others] = this.tasks.filter(
      (task) => task.state.State === 'running' && (!name || task.name === name),
    );
    if (!first) throw notRunning(name);
    return [first, ...others];
  }

  emit(happening: Happening): void {
    for (const task of this.tasks) if (task.state.State !== 'dead') task.emit(happening);
  }

  async usage(clock: Clock): Promise<AllocationUsage> {
    const measured = await Promise.all(this.tasks.map(async (task) => [task.name, await task.usage()] as const));
    const entries = measured.flatMap(([name, usage]) => (usage ? [[name, usage] as const] : []));
    return totalUsage(Object.fromEntries(entries), clock.now());
  }

  async notify(moment: 'poststart' | 'updated'): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.notify(moment)));
  }

  /** Resolves when none of them runs any more. */
  async run(): Promise<void> {
    for (const task of this.tasks) this.#launch(task);
    for (const run of this.#runs) {
      await run;
      this.#runs.delete(run);
    }
  }

  /** Resolves when the tasks' present runs are over. */
  async restart({ tasks, ...order }: Restart<TaskRunner>): Promise<void> {
    const restart = async (task: TaskRunner): Promise<void> => {
      const hasLeft = task.state.State === 'dead' && this.#runs.size > 0;
      const over = task.restart(order);
      // It looks for its turn only when all have their orders.
      if (hasLeft) queueMicrotask(() => this.#launch(task));
      await over;
    };
    await Promise.all(tasks.map(restart));
  }

  #launch(task: TaskRunner): void {
    const run = task.run().then(this.#onTaskEnd);
    // It is awaited only when its turn comes.
    run.catch(() => {});
    this.#runs.add(run);
  }
}
