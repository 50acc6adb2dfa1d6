import { setTimeout as sleep } from 'node:timers/promises';

/** Like `vi.waitFor`, for what also runs outside Vitest. The limit only bounds a failure on a busy machine. */
export async function until(what: string, isSo: () => unknown, limitMs = 180_000) {
  const deadline = performance.now() + limitMs;
  while (!(await isSo())) {
    if (performance.now() > deadline) throw new Error(`Waited ${limitMs / 1000} s for ${what}.`);
    await sleep(100);
  }
}
