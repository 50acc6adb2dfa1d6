import { UserError } from '../../base/errors.ts';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { State } from '../../state/tables.ts';
import type { Server } from '../server.ts';
import type { Cause, Transaction } from '../transaction.ts';

/** A control loop keeps nothing in memory. Each pass reads the store, does what is due, and says when more will be. */
export interface Loop {
  readonly name: string;
  readonly cause: Cause;
  readonly wakesOn: readonly (keyof State)[];
  pass(transaction: Transaction, server: Server): Nanos | undefined;
}

const RETRY_AFTER: Nanos = SECOND;

/** Runs a pass at the start, after changes to the loop's tables, and at the time that the last pass named. */
export class LoopRunner {
  readonly #loop: Loop;
  readonly #server: Server;
  readonly #unsubscribe: () => void;
  #cancelTimer: (() => void) | undefined;
  #isPassWaiting = false;
  #isStopped = false;
  #isFailing = false;

  constructor(loop: Loop, server: Server) {
    this.#loop = loop;
    this.#server = server;
    this.#unsubscribe = server.subscribe((changes) => {
      if (loop.wakesOn.some((table) => changes.touches(server.state[table]))) void this.#wake();
    });
    void this.#wake();
  }

  stop(): void {
    this.#isStopped = true;
    this.#unsubscribe();
    this.#cancelTimer?.();
  }

  async #wake(): Promise<void> {
    // A pass that has yet to begin will see this change too.
    if (this.#isPassWaiting) return;
    this.#isPassWaiting = true;
    const wakeAt = await this.#pass();
    this.#cancelTimer?.();
    if (wakeAt !== undefined && !this.#isStopped) {
      this.#cancelTimer = this.#server.options.clock.at(wakeAt, () => void this.#wake());
    }
  }

  async #pass(): Promise<Nanos | undefined> {
    let hasBegun = false;
    try {
      const wakeAt = await this.#server.write(this.#loop.cause, (transaction) => {
        hasBegun = true;
        this.#isPassWaiting = false;
        return this.#isStopped ? undefined : this.#loop.pass(transaction, this.#server);
      });
      this.#isFailing = false;
      return wakeAt;
    } catch (error) {
      if (!hasBegun) this.#isPassWaiting = false;
      if (!this.#isFailing && !this.#isStopped) this.#report(error);
      this.#isFailing = true;
      return this.#server.options.clock.now() + RETRY_AFTER;
    }
  }

  #report(error: unknown): void {
    const { log } = this.#server.options;
    const what = `The ${this.#loop.name} loop failed, and tries again every second`;
    if (error instanceof UserError) log.warn(`${what}: ${error.why ?? error.message}`);
    else log.error(what, error);
  }
}
