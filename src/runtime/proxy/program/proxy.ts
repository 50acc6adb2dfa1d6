import { setTimeout } from 'node:timers/promises';
import { sumBy } from '../../../base/collections.ts';
import { addressOf, type Listener, type ProxyPlan } from '../plan.ts';
import type { Surroundings } from './handler.ts';
import { LIMITS, type Limits } from './limits.ts';
import type { ProxyLog } from './log.ts';
import { type OpenListener, openListener } from './open-listener.ts';

const keyOf = ({ kind, bind }: Listener): string => `${kind} ${addressOf(bind)}`;

/** Keeps open the listeners of the newest plan. A new plan never disturbs a connection. */
export class MeshProxy {
  readonly #surroundings: Surroundings;
  readonly #listeners = new Map<string, OpenListener>();
  #applied: Promise<unknown> = Promise.resolve();
  #closed: Promise<void> | undefined;
  #drainMs = 0;

  constructor(log: ProxyLog, limits: Limits = LIMITS) {
    this.#surroundings = { log, limits, load: { connections: 0, requests: 0 } };
  }

  /** Rejects if a listener cannot bind. */
  follow(plan: ProxyPlan): Promise<void> {
    const applied = this.#applied.then(() => this.#apply(plan));
    this.#applied = applied.catch(() => {});
    return applied;
  }

  close(): Promise<void> {
    this.#closed ??= this.#applied.then(() => this.#drain());
    return this.#closed;
  }

  async #apply({ listeners, drainMs }: ProxyPlan): Promise<void> {
    this.#drainMs = drainMs;
    const wanted = new Set(listeners.map(keyOf));
    for (const [key, open] of this.#listeners) {
      if (wanted.has(key)) continue;
      this.#listeners.delete(key);
      this.#surroundings.log.info(`no longer listening for ${key}`);
      void open.drain();
    }
    const seen = new Set<string>();
    // The mesh's port is the one that is checked, so it opens when all else is ready.
    for (const listener of [...listeners].sort((a, b) => Number(a.kind === 'mesh') - Number(b.kind === 'mesh'))) {
      const key = keyOf(listener);
      // A second listener on one address is left to fail, like any other that cannot bind.
      const open = seen.has(key) ? undefined : this.#listeners.get(key);
      seen.add(key);
      if (open) open.update(listener);
      else if (!this.#closed) this.#listeners.set(key, await openListener(listener, this.#surroundings));
    }
  }

  async #drain(): Promise<void> {
    const { log } = this.#surroundings;
    const all = [...this.#listeners.values()];
    log.info(`ending: open connections have ${this.#drainMs} ms to finish`);
    const drainAll = (listeners: OpenListener[]) => Promise.all(listeners.map((listener) => listener.drain()));
    const inTime = new AbortController();
    const overdue = setTimeout(this.#drainMs, undefined, { signal: inTime.signal }).catch(() => {});
    // Upstreams stay open at first, since the service may need them to finish what it was asked.
    await Promise.race([drainAll(all.filter(({ kind }) => kind !== 'tcp')), overdue]);
    await Promise.race([drainAll(all.filter(({ kind }) => kind === 'tcp')), overdue]);
    inTime.abort();
    const count = sumBy(all, (listener) => listener.cut());
    if (count > 0) log.warn(`connections cut at the end: ${count}`);
  }
}
