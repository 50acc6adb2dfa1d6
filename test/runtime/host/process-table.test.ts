import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { processTableReader } from '../../../src/runtime/host/process-table.ts';

test('callers that wait together share one reading, and do not all go on in one turn of the event loop', async () => {
  // Each look at the clock finds a second gone, as if every caller had much to do.
  let nowMs = 0;
  const now = vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 1000));
  const processes = vi.fn(async () => []);
  const read = processTableReader({ processes });
  let turn = 0;
  const turns = Promise.all([1, 2, 3].map(() => read().then(() => turn))).finally(() => now.mockRestore());
  while (!(await Promise.race([turns, nextTurn(false)]))) turn++;
  expect(new Set(await turns).size).toBe(3);
  expect(processes).toHaveBeenCalledOnce();
});
