import type { Clock } from '../../src/base/clock.ts';

interface Timer {
  time: number;
  callback: () => void;
  isDuration: boolean;
}

/** Completes a clock that nobody sets. */
export function neverSet<Part extends Pick<Clock, 'now' | 'at'>>(clock: Part) {
  const after = (duration: number, callback: () => void) => clock.at(clock.now() + duration, callback);
  return Object.assign(clock, { elapsed: clock.now, after });
}

/** A clock that moves only when it is told to. */
export class FakeClock implements Clock {
  #now = Date.UTC(2026, 0, 1) * 1e6;
  #setBy = 0;
  #timers = new Set<Timer>();

  now = () => this.#now;
  elapsed = () => this.#now - this.#setBy;

  at(time: number, callback: () => void) {
    return this.#add({ time, callback, isDuration: false });
  }

  after(duration: number, callback: () => void) {
    return this.#add({ time: this.#now + duration, callback, isDuration: true });
  }

  /** Sets the time of day forwards or back, with no time passing. */
  setBy(change: number) {
    this.#now += change;
    this.#setBy += change;
    for (const timer of this.#timers) if (timer.isDuration) timer.time += change;
  }

  #add(timer: Timer) {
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
