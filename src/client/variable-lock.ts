import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../base/errors.ts';
import { formatDuration, MILLISECOND } from '../base/time.ts';
import type { LockTerms } from '../model/access/variable-lock.ts';
import type { Api } from './api/api.ts';
import { unless } from './api/unless.ts';
import { fetchVariable, routeOf } from './variables.ts';

/** So that a renewal can fail twice before the lock lapses. */
const RENEWALS_PER_TTL = 4;

/** A lock on a variable, from its holder's side. */
export class HeldLock {
  readonly #api: Api;
  readonly #path: string;
  readonly #id: string;
  readonly #ttlMs: number;
  /** Counted from when the request was sent, so it is never later than the server's. */
  #lapse: AbortSignal;

  private constructor(api: Api, path: string, id: string, ttlMs: number, lapse: AbortSignal) {
    [this.#api, this.#path, this.#id, this.#ttlMs, this.#lapse] = [api, path, id, ttlMs, lapse];
  }

  /** Undefined if somebody else holds it. */
  static async acquire(api: Api, path: string, { TTL, LockDelay }: LockTerms): Promise<HeldLock | undefined> {
    // To acquire is to write, so the items would be lost if they were not sent back.
    const Items = (await fetchVariable(api, path))?.Items;
    const body = { Path: path, Items, Lock: { TTL: formatDuration(TTL), LockDelay: formatDuration(LockDelay) } };
    const ttlMs = Math.floor(TTL / MILLISECOND);
    const lapse = AbortSignal.timeout(ttlMs);
    const taken = await unless(
      'conflict',
      api.put<{ Lock: { ID: string } }>(routeOf(path), body, { 'lock-acquire': true }),
    );
    return taken && new HeldLock(api, path, taken.Lock.ID, ttlMs, lapse);
  }

  /** Renews it until the signal, and then gives true. Gives false as soon as it is lost. */
  async keep(until: AbortSignal): Promise<boolean> {
    for (;;) {
      const signal = AbortSignal.any([until, this.#lapse]);
      try {
        await sleep(this.#ttlMs / RENEWALS_PER_TTL, undefined, { signal });
        const lapse = AbortSignal.timeout(this.#ttlMs);
        await this.#send('lock-renew', signal);
        this.#lapse = lapse;
      } catch (error) {
        if (signal.aborted) return until.aborted;
        if (!(error instanceof UserError && ['unavailable', 'failed'].includes(error.code))) return false;
      }
    }
  }

  async release(): Promise<void> {
    await this.#send('lock-release');
  }

  #send(operation: 'lock-renew' | 'lock-release', signal?: AbortSignal): Promise<unknown> {
    const body = { Path: this.#path, Lock: { ID: this.#id } };
    return this.#api.call(routeOf(this.#path), { method: 'PUT', body, query: { [operation]: true }, signal });
  }
}
