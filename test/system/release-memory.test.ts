import { expect, test } from 'vitest';
import { releaseMemory } from '../../src/system/release-memory.ts';

test('what nothing refers to is gone afterwards', async () => {
  const forgotten = new WeakRef({ numbers: Array(1000).fill(1) });
  await new Promise((resolve) => setImmediate(resolve));
  await releaseMemory();
  expect(forgotten.deref()).toBeUndefined();
});
