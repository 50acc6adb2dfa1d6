import type { Nanos } from './time.ts';

/** Time as a dependency, so that a test can drive it. */
export interface Clock {
  now(): Nanos;
  /** Calls back once, at `time` or as soon after as it can. Returns a function that cancels. */
  at(time: Nanos, callback: () => void): () => void;
}
