import { whenDue } from '../../base/clock.ts';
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
  /** Set if a pass costs more as the cluster grows. The loop then rests in between, and takes many changes at once. */
  readonly isPaced?: boolean;
  /** A pass that takes one piece of work says which through `begin`, so that a fault in it does not stop the rest. */
  pass(transaction: Transaction, begin: (work: Work) => void): Nanos | undefined;
}

export interface Work {
  readonly name: string;
  /** Takes it out of the queue, and says whether it was there. The write that threw is undone, so this has its own. */
  giveUp(transaction: Transaction, error: unknown): boolean;
}

/** When more will be due, by the clock as the pass read it. It may have been set by the time of the commit. */
interface Outlook {
  readonly now: Nanos;
  readonly wakeAt?: Nanos | undefined;
}

const RETRY_AFTER: Nanos = SECOND;
/** A paced loop takes a twentieth of the server's time, so one with little to read answers at once. */
const REST_PER_WORK = 19;
const LONGEST_REST: Nanos = SECOND / 2;

/** Runs a pass at the start, after changes to the loop's tables, and at the time that the last pass named. */
export class LoopRunner {
  readonly #loop: Loop;
  readonly #server: Server;
  readonly #unsubscribe: () => void;
  #cancelTimer: (() => void) | undefined;
  #cancelRest: (() => void) | undefined;
  #restsUntil: Nanos = 0;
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
    this.#cancelRest?.();
  }

  async #wake(): Promise<void> {
    // A pass that has yet to begin will see this change too.
    if (this.#isPassWaiting) return;
    this.#isPassWaiting = true;
    if (this.#restsUntil > this.#server.options.clock.elapsed()) await this.#rest();
    const { wakeAt, now } = await this.#pass();
    this.#cancelTimer?.();
    if (wakeAt !== undefined && !this.#isStopped) {
      this.#cancelTimer = whenDue(this.#server.options.clock, wakeAt, () => void this.#wake(), now);
    }
  }

  #rest(): Promise<void> {
    const { clock } = this.#server.options;
    return new Promise((resolve) => {
      this.#cancelRest = clock.after(Math.min(this.#restsUntil - clock.elapsed(), LONGEST_REST), resolve);
    });
  }

  async #pass(): Promise<Outlook> {
    let hasBegun = false;
    let work: Work | undefined;
    const begin = (taken: Work): void => {
      work = taken;
    };
    try {
      const outlook = await this.#server.write(this.#loop.cause, (transaction): Outlook => {
        const { now } = transaction;
        hasBegun = true;
        this.#isPassWaiting = false;
        if (this.#isStopped) return { now };
        const { clock } = this.#server.options;
        const began = clock.elapsed();
        const wakeAt = this.#loop.pass(transaction, begin);
        const ended = clock.elapsed();
        if (this.#loop.isPaced) this.#restsUntil = ended + REST_PER_WORK * (ended - began);
        return { now, wakeAt };
      });
      this.#isFailing = false;
      return outlook;
    } catch (error) {
      if (!hasBegun) this.#isPassWaiting = false;
      // A store that cannot be written to is not the fault of the work, which keeps its turn.
      const isUnsaved = error instanceof UserError && error.code === 'unavailable';
      if (work && !isUnsaved) void this.#giveUp(work, error);
      else this.#report(error);
      const now = this.#server.options.clock.now();
      return { now, wakeAt: now + RETRY_AFTER };
    }
  }

  async #giveUp(work: Work, error: unknown): Promise<void> {
    try {
      const wasWaiting = await this.#server.write(this.#loop.cause, (transaction) => work.giveUp(transaction, error));
      if (wasWaiting) this.#server.options.log.error(`${work.name} failed`, error);
    } catch (unsaved) {
      this.#report(unsaved);
    }
  }

  /** Only the first of a run of failures is told. */
  #report(error: unknown): void {
    if (this.#isFailing || this.#isStopped) return;
    this.#isFailing = true;
    const { log } = this.#server.options;
    const what = `The ${this.#loop.name} loop failed, and tries again every second`;
    if (error instanceof UserError) log.warn(`${what}: ${error.why ?? error.message}`);
    else log.error(what, error);
  }
}
