import { messageOf } from '../../base/errors.ts';
import { MILLISECOND, type Nanos, SECOND } from '../../base/time.ts';
import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import type { ConsulInstance } from '../../model/services/consul.ts';
import type { TaskContext } from '../hooks/hook.ts';
import { endpointOf } from '../network/endpoints.ts';
import { planFor } from '../proxy/plan-for.ts';
import { receiptFor } from '../proxy/receipt.ts';
import { endsWithin, sleep } from '../waiting.ts';
import { PlanFile } from './plan-file.ts';

/** A proxy that is frozen or swamped holds up another task's stop for no longer than this. */
const LONGEST_WAIT_FOR_RECEIPT: Nanos = 2 * SECOND;
/** For what a proxy had sent to an instance just before it learned that the instance is going. */
const TIME_FOR_LAST_REQUESTS: Nanos = 500 * MILLISECOND;

/** Keeps one proxy's plan in step with the catalog, until it is stopped. */
export class PlanKeeper {
  readonly #file: PlanFile;
  readonly #stopped = new AbortController();
  #context: TaskContext;
  #catalog: readonly ConsulInstance[] = [];
  #text: string | undefined;
  #settled = Promise.resolve();

  constructor(context: TaskContext) {
    const { server, machine, lifetime } = context;
    const { signal } = this.#stopped;
    this.#context = context;
    this.#file = new PlanFile(context.taskFolders);
    const stopWatching = server.watchMesh((catalog) => this.#follow(catalog));
    machine.planKeepers.add(this);
    lifetime.addEventListener('abort', () => this.stop(), { signal });
    signal.addEventListener('abort', () => {
      stopWatching();
      machine.planKeepers.delete(this);
    });
  }

  get isStopped(): boolean {
    return this.#stopped.signal.aborted;
  }

  /** Resolves when nothing is under way that an earlier plan allowed. */
  get settled(): Promise<void> {
    return this.#settled;
  }

  /** Writes the plan, unless it is the same. Throws if there can be none. */
  update(context: TaskContext): void {
    const { allocation, task, variables } = context;
    const setting = { allocation, task, variables: variables(), bindAddress: bindAddressOf(context) };
    const text = `${JSON.stringify(planFor({ ...setting, catalog: this.#catalog }), null, 2)}\n`;
    if (text !== this.#text) this.#file.write(text);
    this.#context = context;
    this.#text = text;
  }

  stop(): void {
    this.#stopped.abort();
  }

  #follow(catalog: readonly ConsulInstance[]): void {
    const { machine, task } = this.#context;
    const before = this.#text;
    this.#catalog = catalog;
    if (before === undefined) return;
    try {
      this.update(this.#context);
      if (this.#text !== before) this.#settled = this.#settle();
    } catch (error) {
      machine.log.warn(`Cannot write the plan of task "${task.Name}": ${messageOf(error)}`);
    }
  }

  async #settle(): Promise<void> {
    const { clock } = this.#context.machine;
    const late = new AbortController();
    // One that has no receipt is not listening yet, and will start from the new plan.
    const isFollowed = (): boolean => [undefined, receiptFor(this.#text ?? '')].includes(this.#file.receipt);
    await endsWithin(clock, LONGEST_WAIT_FOR_RECEIPT, this.#file.until(isFollowed, late.signal));
    late.abort();
    await sleep(clock, TIME_FOR_LAST_REQUESTS, this.#stopped.signal);
  }
}

/** On the host's network, a gateway takes only the address that it is registered with. */
function bindAddressOf({ allocation, node, task, network }: TaskContext): string {
  if (network.mode) return '0.0.0.0';
  const label = serviceProxiedBy(task, groupOf(allocation))?.PortLabel ?? '';
  return endpointOf('host', label, { allocation, node, name: task.Name }).address;
}
