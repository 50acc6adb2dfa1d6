import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.ts';
import { formatDuration, MILLISECOND, type Nanos, parseDuration } from '../../base/time.ts';
import { printable } from '../../base/words.ts';
import { agrees, ask, canAsk } from '../prompt.ts';

export interface PacingFlags {
  readonly 'batch-wait': string;
  readonly 'on-error': string;
  readonly yes: boolean;
}

/** A timer cannot be set for longer. */
const LONGEST_WAIT: Nanos = (2 ** 31 - 1) * MILLISECOND;

function waitOf(text: string): Nanos | undefined {
  const wait = parseDuration(text);
  return wait !== undefined && wait >= 0 && wait <= LONGEST_WAIT ? wait : undefined;
}

/** Decides, between two batches of `job restart`, whether and when to go on. */
export class BatchPacing {
  readonly #flags: PacingFlags;
  readonly #cluster: string;
  readonly #say: (text: string) => void;
  #wait: Nanos | 'ask';

  constructor(flags: PacingFlags, cluster: string, say: (text: string) => void) {
    const text = flags['batch-wait'];
    const wait = text === 'ask' ? (flags.yes ? 0 : text) : waitOf(text);
    if (wait === undefined) {
      const message = `-batch-wait takes "ask" or a duration of up to 24 days, such as 10s, not "${text}".`;
      throw new UserError(printable(message), { code: 'invalid' });
    }
    if (wait === 'ask' && !canAsk()) throw new UserError('-batch-wait=ask needs a terminal.', { code: 'invalid' });
    this.#flags = flags;
    this.#cluster = cluster;
    this.#say = say;
    this.#wait = wait;
  }

  async mayGoOn({ hadErrors }: { readonly hadErrors: boolean }, signal: AbortSignal): Promise<boolean> {
    if (hadErrors && !(await this.#toleratesErrors())) return false;
    if (this.#wait === 'ask') return hadErrors || this.#askToGoOn(signal);
    if (this.#wait > 0) this.#say(`Waiting ${formatDuration(this.#wait)} before the next batch`);
    await sleep(this.#wait / MILLISECOND, undefined, { signal });
    return true;
  }

  async #toleratesErrors(): Promise<boolean> {
    if (this.#flags['on-error'] === 'fail') return false;
    return (
      this.#flags.yes ||
      (canAsk() && (await agrees(`Go on with the next batch on ${this.#cluster} in spite of that?`)) === true)
    );
  }

  /** A duration is a yes, and the wait before each batch from now on. */
  async #askToGoOn(signal: AbortSignal): Promise<boolean> {
    for (;;) {
      const answer = await ask(`Go on with the next batch on ${this.#cluster}? [Y/n/duration]`);
      if (answer === undefined || /^no?$/i.test(answer)) return false;
      if (/^(y(es)?)?$/i.test(answer)) return true;
      this.#wait = waitOf(answer) ?? 'ask';
      if (this.#wait !== 'ask') return this.mayGoOn({ hadErrors: false }, signal);
    }
  }
}
