import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { SECOND } from '../../src/base/time.ts';
import { STUCK_GRACE, stopsWithin } from '../../src/runtime/stopping.ts';
import { FakeClock } from '../support/fake-clock.ts';
import { allocationOf, shell } from './support/allocations.ts';
import { testNode } from './support/test-node.ts';

test('a large batch is taken on in turns, each as it is by then', async () => {
  const { server } = await testNode();
  const ids = [];
  for (let count = 0; count < 25; count++) {
    const allocation = { ...allocationOf([shell('true')]), CreateIndex: server.index };
    server.allocations.set(allocation.ID, allocation);
    server.held.add(allocation.ID);
    ids.push(allocation.ID);
  }
  server.publish();
  const withdrawn = ids.pop();
  server.allocations.delete(withdrawn);
  for (const id of ids) server.put(id, { DesiredStatus: 'stop' });
  await expect.poll(() => ids.filter((id) => server.allocations.get(id).ClientStatus !== 'complete')).toEqual([]);
  expect(server.reports.filter(({ ID }) => ID === withdrawn)).toEqual([]);
});

test('a stop is not late while the queue of stops is long', async () => {
  const clock = new FakeClock();
  const waits = [5 * SECOND, 2 * SECOND, 0];
  const takeTurnToStop = () => new Promise<void>((resolve) => clock.after(waits.shift(), resolve));
  const began = clock.elapsed();
  const verdict = stopsWithin({ clock, takeTurnToStop }, SECOND, new Promise(() => {}));
  do await nextTurn();
  while (clock.step(clock.now() + 60 * SECOND) && waits.length > 0);
  expect(await verdict).toBe(false);
  expect(clock.elapsed() - began).toBeCloseTo(8 * SECOND + 2 * STUCK_GRACE, -5);
});
