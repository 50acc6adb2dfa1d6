import type { Task } from '../jobspec/types.ts';
import type { TaskState } from '../model/task-state.ts';
import type { Launch } from './drivers/driver.ts';
import type { TaskEnvironment } from './environment.ts';
import { taskFolders } from './folders.ts';
import { type AllocationContext, combined, type Supplies, type TaskContext, type TaskHook } from './hooks/hook.ts';
import { taskHooks } from './hooks/order.ts';
import { driverNamed, environmentUnder, prepareLaunch } from './launch.ts';
import type { RestartOrder } from './task-record.ts';
import { sharedController, sleep } from './waiting.ts';

/** What hooks may do to their task. */
interface TaskControls extends Pick<TaskContext, 'emit' | 'signal' | 'exec' | 'ownAddress' | 'fail'> {
  readonly task: Task;
  readonly state: TaskState;
  restart(order: RestartOrder): Promise<void>;
}

interface KitSurroundings {
  readonly unwanted: AbortSignal;
  isEnding(): boolean;
  context(): AllocationContext;
  /** What the allocation's hooks give every task. */
  supplies(): Supplies;
}

/** One task's hooks, what they see of it, and what they give it to start with. */
export class TaskKit {
  readonly hooks: readonly TaskHook[] = taskHooks();
  readonly #task: TaskControls;
  readonly #around: KitSurroundings;
  #lifetime = AbortSignal.abort();

  constructor(task: TaskControls, around: KitSurroundings) {
    this.#task = task;
    this.#around = around;
  }

  /** The hooks' `lifetime` lasts as long as `life` does. */
  async during(life: () => Promise<void>): Promise<void> {
    const lifetime = sharedController();
    this.#lifetime = lifetime.signal;
    this.#around.context().released.addEventListener('abort', () => lifetime.abort(), { signal: lifetime.signal });
    await life().finally(() => lifetime.abort());
  }

  /** A hook's pause is cut short when `over` aborts. */
  context(over = this.#around.unwanted): TaskContext {
    return this.#contextWith(() => this.#supplies(), over);
  }

  launch(): Launch {
    const context = this.context();
    return prepareLaunch(driverNamed(context.machine, context.task.Driver), context, this.#supplies());
  }

  #supplies(): Supplies {
    const adding = (before: Supplies, { supplies }: TaskHook): Supplies =>
      supplies ? combined(before, supplies(this.#contextWith(() => before))) : before;
    return this.hooks.reduce(adding, this.#around.supplies());
  }

  #contextWith(supplies: () => Supplies, over = this.#around.unwanted): TaskContext {
    const [controls, shared] = [this.#task, this.#around.context()];
    const [{ machine, folders }, { task }, { unwanted, isEnding }] = [shared, controls, this.#around];
    const subject = { ...shared, task, taskFolders: taskFolders(folders, task.Name), unwanted, isEnding };
    const environment = (): TaskEnvironment => environmentUnder(driverNamed(machine, task.Driver), subject, supplies());
    return {
      ...subject,
      lifetime: this.#lifetime,
      pause: (duration) => sleep(machine.clock, duration, over),
      variables: () => environment().variables,
      environment: () => environment().environment,
      emit: controls.emit,
      signal: (name, reason) => controls.signal(name, reason),
      exec: (request) => controls.exec(request),
      ownAddress: () => controls.ownAddress(),
      fail: (reason) => controls.fail(reason),
      async restart(order) {
        if (controls.state.State === 'running' && !unwanted.aborted) await controls.restart(order);
      },
    };
  }
}
