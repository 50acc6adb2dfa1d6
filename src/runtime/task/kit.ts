import type { Task } from '../../jobspec/types.ts';
import type { TaskState } from '../../model/allocations/task-state.ts';
import type { Launch } from '../drivers/driver.ts';
import { taskFolders } from '../folders.ts';
import { type AllocationContext, combined, type Supplies, type TaskContext, type TaskHook } from '../hooks/hook.ts';
import { taskHooks } from '../hooks/order.ts';
import { sharedController, sleep } from '../waiting.ts';
import type { TaskEnvironment } from './environment.ts';
import { driverNamed, environmentUnder, prepareLaunch } from './launch.ts';
import type { RestartOrder } from './record.ts';

/** What hooks may do to their task. */
interface TaskControls extends Pick<TaskContext, 'emit' | 'signal' | 'exec' | 'ownAddress' | 'fail'> {
  readonly task: Task;
  readonly state: TaskState;
  restart(order: RestartOrder): Promise<void>;
  inHand(): Promise<void>;
}

interface KitSurroundings {
  readonly released: AbortSignal;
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
  #lifetime: AbortController;

  constructor(task: TaskControls, around: KitSurroundings) {
    this.#task = task;
    this.#around = around;
    // The hooks of a task that is taken over hear of it before it is run.
    this.#lifetime = this.#newLifetime();
  }

  /** The hooks' `lifetime` ends when `life` does. A task that is revived gets another. */
  async during(life: () => Promise<void>): Promise<void> {
    if (this.#lifetime.signal.aborted) this.#lifetime = this.#newLifetime();
    const lifetime = this.#lifetime;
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

  #newLifetime(): AbortController {
    const lifetime = sharedController();
    this.#around.released.addEventListener('abort', () => lifetime.abort(), { signal: lifetime.signal });
    return lifetime;
  }

  #supplies(): Supplies {
    let soFar = this.#around.supplies();
    const context = this.#contextWith(() => soFar);
    for (const { supplies } of this.hooks) if (supplies) soFar = combined(soFar, supplies(context));
    return soFar;
  }

  #contextWith(supplies: () => Supplies, over = this.#around.unwanted): TaskContext {
    const [controls, shared] = [this.#task, this.#around.context()];
    const [{ machine, folders }, { task }, { unwanted, isEnding }] = [shared, controls, this.#around];
    const subject = { ...shared, task, taskFolders: taskFolders(folders, task.Name), unwanted, isEnding };
    const environment = (): TaskEnvironment => environmentUnder(driverNamed(machine, task.Driver), subject, supplies());
    return {
      ...subject,
      lifetime: this.#lifetime.signal,
      pause: (duration) => sleep(machine.clock, duration, over),
      variables: () => environment().variables,
      environment: () => environment().environment,
      emit: controls.emit,
      signal: (name, reason) => controls.inHand().then(() => controls.signal(name, reason)),
      exec: (request) => controls.inHand().then(() => controls.exec(request)),
      ownAddress: () => controls.ownAddress(),
      fail: (reason) => controls.fail(reason),
      async restart(order) {
        if (controls.state.State === 'running' && !unwanted.aborted) await controls.restart(order);
      },
    };
  }
}
