import type { Clock } from '../../base/clock.ts';
import { formatDuration, type Nanos } from '../../base/time.ts';

const settingOf = (name: string, value: string): string =>
  `this node's ${name} of ${value}, set in client { artifact {} }`;

/** Counts towards a limit, and throws on passing it. */
export class Allowance {
  readonly #limit: number;
  readonly #name: string;
  #spent = 0;

  /** Zero is no limit. */
  constructor(limit: number, name: string) {
    this.#limit = limit || Number.POSITIVE_INFINITY;
    this.#name = name;
  }

  static bySetting(setting: string, limit: number, unit: 'bytes' | 'entries'): Allowance {
    return new Allowance(limit, settingOf(setting, `${limit} ${unit}`));
  }

  /** Throws as `spend` would. */
  foresee(amount: number): void {
    if (this.#spent + amount > this.#limit) throw new Error(`it exceeds ${this.#name}`);
  }

  spend(amount: number): void {
    this.foresee(amount);
    this.#spent += amount;
  }

  async *metered(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      this.spend(chunk.length);
      yield chunk;
    }
  }
}

/** Runs `work` with a signal that also aborts when its time is up, and then names the setting. */
export async function inTime<Result>(
  { clock, signal }: { readonly clock: Clock; readonly signal: AbortSignal },
  setting: string,
  limit: Nanos,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const late = new AbortController();
  const cancel = limit > 0 ? clock.after(limit, () => late.abort()) : undefined;
  try {
    return await work(AbortSignal.any([signal, late.signal]));
  } catch (error) {
    throw late.signal.aborted ? new Error(`it exceeds ${settingOf(setting, formatDuration(limit))}`) : error;
  } finally {
    cancel?.();
  }
}
