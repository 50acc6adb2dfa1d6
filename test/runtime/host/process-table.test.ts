import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { processTableReader } from '../../../src/runtime/host/process-table.ts';
import { Turnstile } from '../../../src/runtime/turnstile.ts';

test('callers that wait together share one reading, and do not all go on in one turn of the event loop', async () => {
  const processes = vi.fn(async () => []);
  const read = processTableReader({ processes }, new Turnstile({ turnMs: 0 }).takeTurn);
  let turn = 0;
  const turns = Promise.all([1, 2, 3].map(() => read().then(() => turn)));
  while (!(await Promise.race([turns, nextTurn(false)]))) turn++;
  expect(new Set(await turns).size).toBe(3);
  expect(processes).toHaveBeenCalledOnce();
});
