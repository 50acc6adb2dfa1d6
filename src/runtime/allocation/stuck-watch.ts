import type { Allocation } from '../../model/allocations/allocation.ts';
import type { Stuck } from '../../model/allocations/stuck.ts';
import { isPoststop } from '../../model/allocations/task-roles.ts';
import type { Machine } from '../machine.ts';
import { STUCK_GRACE, stopsWithin, timeToStop, whyStuck } from '../stopping.ts';
import * as events from '../task/events.ts';
import type { TaskRunner } from '../task/runner.ts';
import { whenAborted } from '../waiting.ts';

/** Knows whether an allocation is stuck. Its tasks' runners go on trying, so this only tells of it. */
export class StuckWatch {
  readonly #machine: Machine;
  readonly #allocation: () => Allocation;
  #stuck: Stuck | undefined;

  constructor(machine: Machine, allocation: () => Allocation) {
    this.#machine = machine;
    this.#allocation = allocation;
    this.#stuck = allocation().Stuck;
  }

  get stuck(): Stuck | undefined {
    return this.#stuck;
  }

  /** Times a stop that begins now. `over` aborts when no task runs any more. A poststop task takes the time that it needs. */
  async watchStop(tasks: readonly TaskRunner[], over: AbortSignal): Promise<void> {
    const limit = timeToStop(this.#allocation()) + STUCK_GRACE;
    if (over.aborted || (await stopsWithin(this.#machine, limit, whenAborted(over))) || this.#stuck) return;
    for (const task of tasks) if (task.mayBeRunning && !isPoststop(task.role)) this.declare(task);
  }

  declare(task: TaskRunner): void {
    const { clock, drivers } = this.#machine;
    const Reason = whyStuck(task.name, drivers.get(task.task.Driver));
    this.#stuck ??= { Since: clock.now(), Reason };
    task.emit(events.stuck(Reason));
  }
}
