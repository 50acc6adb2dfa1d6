import { type Nanos, SECOND } from './time.ts';

/** Less than this is rounding or drift, and not a clock that was set. */
const LEEWAY: Nanos = SECOND;

/**
 * Time as a dependency, so that a test can drive it. The time of day can be set, forwards or back, so timeouts and
 * pauses go by `elapsed` and `after`, which take no notice.
 */
export interface Clock {
  now(): Nanos;
  /** Calls back once, at `time` or as soon after as it can. Returns a function that cancels. */
  at(time: Nanos, callback: () => void): () => void;
  /** Since some moment in the life of this process. */
  elapsed(): Nanos;
  /** Like `at`, for when `duration` has elapsed. */
  after(duration: Nanos, callback: () => void): () => void;
}

/** Whether something that has happened is dated in the future. A wait that is counted from it could last for hours. */
export const isClockSetBackSince = (happenedAt: Nanos, now: Nanos): boolean => happenedAt > now + LEEWAY;

/**
 * At `time`, or when that would have come had the clock not been set back since it read `seenAt`.
 * It is for callers that then look afresh.
 */
export function whenDue(clock: Clock, time: Nanos, callback: () => void, seenAt = clock.now()): () => void {
  const cancel = (): void => {
    for (const cancelOne of timers) cancelOne();
  };
  const wake = (): void => {
    cancel();
    callback();
  };
  const timers = [clock.at(time, wake), clock.after(Math.max(0, time - seenAt) + LEEWAY, wake)];
  return cancel;
}
