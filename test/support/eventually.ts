import { vi } from 'vitest';

/** Tries until nothing throws, and gives the result. Unlike `expect.poll`, it also serves concurrent tests. */
export const eventually = <Result>(attempt: () => Result | Promise<Result>) =>
  vi.waitFor(attempt, { timeout: 45_000, interval: 50 });
