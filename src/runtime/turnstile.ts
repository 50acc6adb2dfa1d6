import { setImmediate as nextTurn } from 'node:timers/promises';

export interface TurnstileLimits {
  /** How long callers may hold the event loop between them. */
  readonly turnMs: number;
  /** How long a line may go on before it counts as a lull anyway. */
  readonly rushMs: number;
}

const DEFAULT_LIMITS: TurnstileLimits = { turnMs: 15, rushMs: 150 };
/** A round of the event loop that takes less than this had nothing to do. */
const EMPTY_ROUND_MS = 0.05;

/**
 * Lets callers through one by one, and gives way to the event loop in between.
 * Starting a task blocks for milliseconds, and a thousand in a row would hold up the API.
 */
export class Turnstile {
  readonly #limits: TurnstileLimits;
  readonly #lines: Record<'first' | 'last', (() => void)[]> = { first: [], last: [] };
  readonly #awaitingLull: (() => void)[] = [];
  #isAdmitting = false;
  #turnEndsAtMs = 0;

  constructor(limits: Partial<TurnstileLimits> = {}) {
    this.#limits = { ...DEFAULT_LIMITS, ...limits };
  }

  /** Those who ask to be `first` go before the others, in the order in which they came. */
  readonly takeTurn = (place: 'first' | 'last' = 'last'): Promise<void> =>
    new Promise((resolve) => {
      this.#lines[place].push(resolve);
      if (!this.#isAdmitting) void this.#admitAll();
    });

  /** Resolves once nobody is in line, or the line has had its time. It is for work that is cheaper done for many at once. */
  async lull(): Promise<void> {
    if (this.#isAdmitting) await new Promise<void>((resolve) => this.#awaitingLull.push(resolve));
  }

  async #admitAll(): Promise<void> {
    const { first, last } = this.#lines;
    this.#isAdmitting = true;
    while (first.length + last.length > 0) {
      const rushEndsAtMs = performance.now() + this.#limits.rushMs;
      do await this.#admitOne();
      while (first.length + last.length > 0 && performance.now() < rushEndsAtMs);
      for (const resolve of this.#awaitingLull.splice(0)) resolve();
    }
    this.#isAdmitting = false;
  }

  async #admitOne(): Promise<void> {
    if (performance.now() >= this.#turnEndsAtMs) {
      await giveWay(this.#limits.turnMs);
      this.#turnEndsAtMs = performance.now() + this.#limits.turnMs;
    }
    (this.#lines.first.shift() ?? this.#lines.last.shift())?.();
    // This comes after all that the caller can do without waiting.
    await Promise.resolve();
    await new Promise((resolve) => process.nextTick(resolve));
  }
}

/** For as long as the event loop has work, within a limit. Once is too little: Node accepts one connection a round. */
async function giveWay(longestMs: number): Promise<void> {
  const endsAtMs = performance.now() + longestMs;
  for (let beganMs = -Infinity; performance.now() - beganMs > EMPTY_ROUND_MS; ) {
    beganMs = performance.now();
    await nextTurn();
    if (performance.now() > endsAtMs) return;
  }
}
