import type { Clock } from '../base/clock.ts';
import { MILLISECOND } from '../base/time.ts';

/** Longer waits are taken in steps, since timers do not notice a sleeping machine or a clock that was set. */
const LONGEST_STEP_MS = 60_000;

export const systemClock: Clock = {
  now: () => Date.now() * MILLISECOND,

  at(time, callback) {
    const remainingMs = (): number => Math.max(0, Math.ceil((time - systemClock.now()) / MILLISECOND));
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
  },
};
