import { sortBy, sumBy } from '../../../base/collections.ts';
import { addressOf, type Destination, type Target } from '../plan.ts';
import { Unreached } from './dial.ts';
import type { Limits } from './limits.ts';
import type { ProxyLog } from './log.ts';

/** An instance that has failed goes last for this long, or for a multiple of the time that it wasted. */
const SHUN_MS = 1000;
const SHUN_FACTOR = 4;
const FIRST_RETRY_MS = 25;
const MAX_RETRY_MS = 400;

export type Patience = Pick<Limits, 'holdMs' | 'gapMs'>;

/** Each instance is tried once. */
export const NO_PATIENCE: Patience = { holdMs: 0, gapMs: 0 };

/** Takes the instances of one service in turn, each as often as its weight says. */
export class Balancer {
  readonly #log: ProxyLog;
  readonly #shunnedUntil = new Map<string, number>();
  readonly #credits = new Map<string, number>();
  readonly #held = new Set<() => void>();
  #destination: Destination;
  #emptiedAt = Number.NEGATIVE_INFINITY;

  constructor(destination: Destination, log: ProxyLog) {
    this.#destination = destination;
    this.#log = log;
    log.info(summaryOf(destination));
  }

  update(destination: Destination): void {
    const hasChanged = summaryOf(destination) !== summaryOf(this.#destination);
    this.#destination = destination;
    if (!hasChanged) return;
    this.#log.info(summaryOf(destination));
    if (destination.targets.length === 0) this.#emptiedAt = performance.now();
    this.#shunnedUntil.clear();
    this.#credits.clear();
    for (const wake of this.#held) wake();
  }

  withdraw(): void {
    this.update({ ...this.#destination, targets: [] });
  }

  /** The result of the first attempt that does not fail as `Unreached`. Each is made by the newest plan. */
  async reach<Link>(
    attempt: (target: Target, destination: Destination) => Promise<Link>,
    { holdMs, gapMs }: Patience,
    isWanted: () => boolean,
  ): Promise<Link> {
    const calledAt = performance.now();
    const tried = new Set<string>();
    let retryMs = FIRST_RETRY_MS;
    let lastFailure: string | undefined;
    while (isWanted()) {
      const target = this.#next(tried);
      const startedAt = performance.now();
      const deadline = Math.max(calledAt + holdMs, this.#emptiedAt + gapMs);
      if (target) {
        try {
          return await attempt(target, this.#destination);
        } catch (error) {
          if (!(error instanceof Unreached)) throw error;
          tried.add(addressOf(target));
          lastFailure = this.blame(target, error.message, performance.now() - startedAt);
        }
      } else if (startedAt < deadline) {
        await this.#nextPlan(Math.min(retryMs, deadline - startedAt));
        retryMs = Math.min(2 * retryMs, MAX_RETRY_MS);
        tried.clear();
      } else {
        const reason = lastFailure ?? `${this.#destination.service} has no healthy instance`;
        if (holdMs > 0 || !lastFailure) this.#log.warn(`turned a caller away: ${reason}`);
        throw new Unreached(reason);
      }
    }
    throw new Unreached('the caller has left');
  }

  /** Also logs the failure, and returns it in words. */
  blame(target: Target, cause: string, wastedMs = 0): string {
    const failure = `${this.#destination.service} at ${addressOf(target)} failed: ${cause}`;
    this.#shunnedUntil.set(addressOf(target), performance.now() + Math.max(SHUN_MS, SHUN_FACTOR * wastedMs));
    this.#log.warn(failure);
    return failure;
  }

  #next(tried: ReadonlySet<string>): Target | undefined {
    const now = performance.now();
    const untried = this.#destination.targets.filter((target) => !tried.has(addressOf(target)));
    const trusted = untried.filter((target) => (this.#shunnedUntil.get(addressOf(target)) ?? 0) <= now);
    return this.#mostOwed(trusted.length > 0 ? trusted : untried);
  }

  /** All earn their weights, and the one that is chosen pays for all, so a heavy one's turns are spread out. */
  #mostOwed(targets: readonly Target[]): Target | undefined {
    const creditOf = (target: Target): number => this.#credits.get(addressOf(target)) ?? 0;
    const pay = (target: Target, sum: number) => this.#credits.set(addressOf(target), creditOf(target) + sum);
    for (const target of targets) pay(target, weightOf(target));
    const [chosen] = sortBy(targets, (target) => -creditOf(target));
    if (chosen) pay(chosen, -sumBy(targets, weightOf));
    return chosen;
  }

  /** An instance may also come up with no new plan, so the wait is short. */
  #nextPlan(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#held.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, timeoutMs);
      this.#held.add(wake);
    });
  }
}

const weightOf = ({ weight = 1 }: Target): number => weight;

const summaryOf = ({ service, targets }: Destination): string =>
  targets.length > 0 ? `${service} is at ${targets.map(addressOf).join(', ')}` : `${service} has no healthy instance`;

/** The balancers of one listener. Each keeps its turn, and the callers that it holds, from one plan to the next. */
export function rebalanced(
  before: ReadonlyMap<string, Balancer>,
  destinations: ReadonlyMap<string, Destination>,
  log: ProxyLog,
): Map<string, Balancer> {
  for (const [key, balancer] of before) {
    const destination = destinations.get(key);
    if (destination) balancer.update(destination);
    else balancer.withdraw();
  }
  return new Map([...destinations].map(([key, each]) => [key, before.get(key) ?? new Balancer(each, log)]));
}
