import type { Clock } from '../../base/clock.ts';
import { type Nanos, SECOND } from '../../base/time.ts';

export const ROUND = 4 * SECOND;
export const MAX_REQUESTS = 8;

const ANSWER_WITHIN_MS = 5000;

export interface Asked {
  readonly ID: string;
  readonly Namespace: string;
}

export interface Asker {
  readonly askedAt: (id: string) => Nanos | undefined;
  /** It must not fail. */
  readonly ask: (allocation: Asked) => Promise<void>;
  readonly onRoundEnd?: () => void;
}

/** Asks the nodes about the allocations in view, each once in a round. It has no timer: a drawing sets it going. */
export class Rounds {
  readonly #clock: Clock;
  readonly #asker: Asker;
  #waiting: Asked[] = [];
  #requests = 0;

  constructor(clock: Clock, asker: Asker) {
    this.#clock = clock;
    this.#asker = asker;
  }

  /** Any that waited their turn and are no longer among these are not asked. */
  want(allocations: readonly Asked[]): void {
    const now = this.#clock.now();
    // All rows fall due together, so that a round costs one painting.
    const round = now - (now % ROUND);
    this.#waiting = allocations.filter(({ ID }) => (this.#asker.askedAt(ID) ?? -Infinity) < round);
    while (this.#requests < MAX_REQUESTS && this.#waiting.length > 0) void this.#work();
  }

  async #work(): Promise<void> {
    this.#requests++;
    for (let next = this.#waiting.shift(); next; next = this.#waiting.shift()) await this.#asker.ask(next);
    if (--this.#requests === 0) this.#asker.onRoundEnd?.();
  }
}

/** A node that never answers must not keep the others waiting for long. */
export async function promptly<Value>(
  ended: AbortSignal,
  read: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const request = new AbortController();
  const giveUp = (): void => request.abort();
  ended.throwIfAborted();
  const timer = setTimeout(giveUp, ANSWER_WITHIN_MS);
  ended.addEventListener('abort', giveUp);
  try {
    return await read(request.signal);
  } finally {
    clearTimeout(timer);
    ended.removeEventListener('abort', giveUp);
  }
}
