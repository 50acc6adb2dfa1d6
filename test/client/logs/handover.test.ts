import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Handover } from '../../../src/client/logs/handover.ts';

test('a writer gets no further ahead than the reader, and is let go when that leaves', async () => {
  const handover = new Handover<number>();
  let given = 0;
  const writing = (async () => {
    while (given < 100) await handover.give(++given);
  })();
  for await (const value of handover.until(writing)) {
    await nextTurn();
    expect(given).toBe(value);
    if (value === 3) break;
  }
  await writing;
  expect(given).toBe(100);
});

test("a writer's failure reaches the reader after what was given", async () => {
  const handover = new Handover<string>();
  void handover.give('last words');
  const reader = handover.until(Promise.reject(new Error('broken')));
  expect((await reader.next()).value).toBe('last words');
  await expect(reader.next()).rejects.toThrow('broken');
});
