import type { Clock } from '../base/clock.ts';
import type { TaskStates } from '../model/task-state.ts';
import type { AllocationUsage } from '../model/usage.ts';
import type { Happening } from './task-events.ts';
import { notRunning, type Restart } from './task-restart.ts';
import type { TaskRunner } from './task-runner.ts';
import { totalUsage } from './task-usage.ts';

/** Runs an allocation's tasks side by side. One that has finished may join again while another still runs. */
export class TaskCrew {
  readonly tasks: readonly TaskRunner[];
  readonly #runs = new Set<Promise<void>>();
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
      if (hasLeft) this.#launch(task);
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
