import { setMaxListeners } from 'node:events';
import { type Clock, whenDue } from '../base/clock.ts';
import type { Nanos } from '../base/time.ts';

/** Resolves at a time of day, no later for a clock that is set back meanwhile, or at once when `cutShort` aborts. */
export const sleepUntil = (clock: Clock, time: Nanos, cutShort?: AbortSignal): Promise<void> =>
  sleepOn((wake) => whenDue(clock, time, wake), cutShort);

export const sleep = (clock: Clock, duration: Nanos, cutShort?: AbortSignal): Promise<void> =>
  sleepOn((wake) => clock.after(duration, wake), cutShort);

function sleepOn(setTimer: (wake: () => void) => () => void, cutShort?: AbortSignal): Promise<void> {
  if (cutShort?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      cutShort?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = setTimer(wake);
    cutShort?.addEventListener('abort', wake);
  });
}

/** Whether `work` is done within `limit`. It carries on either way. */
export async function endsWithin(clock: Clock, limit: Nanos, work: Promise<unknown>): Promise<boolean> {
  const timer = new AbortController();
  try {
    return await Promise.race([work.then(() => true), sleep(clock, limit, timer.signal).then(() => false)]);
  } finally {
    timer.abort();
  }
}

/** Resolves when `signal` aborts. Once `forget` aborts it never will, and no listener is left behind. */
export const whenAborted = (signal: AbortSignal, forget?: AbortSignal): Promise<void> =>
  new Promise((resolve) => {
    if (signal.aborted) resolve();
    else signal.addEventListener('abort', () => resolve(), { signal: forget });
  });

/** A controller for a signal that any number of tasks may listen to. */
export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** A controller that also aborts when `outer` does. Aborting it leaves no listener behind. */
export function controllerWithin(outer: AbortSignal): AbortController {
  const inner = new AbortController();
  if (outer.aborted) inner.abort();
  else outer.addEventListener('abort', () => inner.abort(), { signal: inner.signal });
  return inner;
}

/** Wakes one waiter. A ring that comes before the wait is kept, so none is missed. */
export class Bell {
  #hasRung = false;
  #wake: (() => void) | undefined;

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#wake?.();
  };

  async wait(): Promise<void> {
    if (!this.#hasRung) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    this.#hasRung = false;
    this.#wake = undefined;
  }
}

/** Things that are waited for, of something that tells when it has changed. */
export class Conditions {
  readonly #looks = new Set<() => void>();

  /** Resolves once it is met. Once `forget` aborts it never will. */
  until(isMet: () => boolean, forget?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const drop = (): void => {
        this.#looks.delete(look);
        forget?.removeEventListener('abort', drop);
      };
      const look = (): void => {
        if (!isMet()) return;
        drop();
        resolve();
      };
      this.#looks.add(look);
      forget?.addEventListener('abort', drop);
      look();
    });
  }

  lookAgain(): void {
    for (const look of this.#looks) look();
  }
}

/** Returns a function that does what it is given one thing at a time. A failure is its caller's alone. */
export function oneAtATime(): <Result>(work: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}
