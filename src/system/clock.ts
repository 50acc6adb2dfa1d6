import type { Clock } from '../base/clock.ts';
import { MILLISECOND, type Nanos } from '../base/time.ts';

/** Longer waits are taken in steps, since timers do not notice a sleeping machine or a clock that was set. */
const LONGEST_STEP_MS = 60_000;

const now = (): Nanos => Date.now() * MILLISECOND;
const elapsed = (): Nanos => Math.round(performance.now() * MILLISECOND);

export const systemClock: Clock = {
  now,
  at: (time, callback) => whenReached(time, now, callback),
  elapsed,
  after: (duration, callback) => whenReached(elapsed() + duration, elapsed, callback),
};

function whenReached(target: Nanos, read: () => Nanos, callback: () => void): () => void {
  const remainingMs = (): number => Math.max(0, Math.ceil((target - read()) / MILLISECOND));
  const wait = (): NodeJS.Timeout =>
    setTimeout(
      () => {
        if (remainingMs() === 0) callback();
        else timer = wait();
      },
      Math.min(remainingMs(), LONGEST_STEP_MS),
    );
  let timer = wait();
  return () => clearTimeout(timer);
}
