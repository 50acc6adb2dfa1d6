import type { Clock } from '../base/clock.ts';
import { messageOf } from '../base/errors.ts';
import type { Log } from '../base/log.ts';
import { MILLISECOND, type Nanos, SECOND } from '../base/time.ts';
import { sleep } from './waiting.ts';

const FIRST_RETRY_DELAY: Nanos = 100 * MILLISECOND;
const LONGEST_RETRY_DELAY: Nanos = 5 * SECOND;

interface ReporterOptions {
  /** What is reported on, for the log. */
  readonly subject: string;
  /** Writes the whole truth as it is at that moment. */
  send(): Promise<void>;
  /** Awaited before each write. Reports on many that wait for it together share one commit. */
  lull(): Promise<void>;
  readonly clock: Clock;
  readonly log: Log;
  readonly released: AbortSignal;
}

/** Keeps the server up to date: one write at a time, changes that come together share it, and a failure is retried. */
export class Reporter {
  readonly #options: ReporterOptions;
  #isStale = false;
  #sending: Promise<void> | undefined;

  constructor(options: ReporterOptions) {
    this.#options = options;
  }

  /** Resolves once the server has this change, or the agent has let go. It never rejects. */
  report(): Promise<void> {
    this.#isStale = true;
    this.#sending ??= this.#sendUntilCurrent();
    return this.#sending;
  }

  async #sendUntilCurrent(): Promise<void> {
    const { subject, send, lull, clock, log, released } = this.#options;
    await new Promise((resolve) => setImmediate(resolve));
    let delay = FIRST_RETRY_DELAY;
    while (this.#isStale && !released.aborted) {
      await lull();
      if (released.aborted) break;
      this.#isStale = false;
      try {
        await send();
      } catch (error) {
        if (delay === FIRST_RETRY_DELAY) log.warn(`Cannot report on ${subject}; trying again: ${messageOf(error)}`);
        this.#isStale = true;
        await sleep(clock, delay, released);
        delay = Math.min(2 * delay, LONGEST_RETRY_DELAY);
      }
    }
    this.#sending = undefined;
  }
}
