import type { Clock } from '../../src/base/clock.ts';

/** A clock that moves only when it is told to. */
export class FakeClock implements Clock {
  #now = Date.UTC(2026, 0, 1) * 1e6;
  #timers = new Set<{ time: number; callback: () => void }>();

  now = () => this.#now;

  at(time: number, callback: () => void) {
    const timer = { time, callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Fires the earliest timer that is due by `limit`. If there is none, moves to `limit` and says so. */
  step(limit: number) {
    const [next] = [...this.#timers].filter(({ time }) => time <= limit).sort((a, b) => a.time - b.time);
    this.#now = Math.max(this.#now, next?.time ?? limit);
    if (!next) return false;
    this.#timers.delete(next);
    next.callback();
    return true;
  }
}
