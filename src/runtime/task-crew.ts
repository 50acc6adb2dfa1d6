import type { Restart } from './task-restart.ts';
import type { TaskRunner } from './task-runner.ts';

/** Runs an allocation's tasks side by side. One that has finished may join again while another still runs. */
export class TaskCrew {
  readonly #runs = new Set<Promise<void>>();
  readonly #onTaskEnd: () => void;

  constructor(onTaskEnd: () => void) {
    this.#onTaskEnd = onTaskEnd;
  }

  /** Resolves when none of them runs any more. */
  async run(tasks: readonly TaskRunner[]): Promise<void> {
    for (const task of tasks) this.#launch(task);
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
