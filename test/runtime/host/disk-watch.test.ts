import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MINUTE } from '../../../src/base/time.ts';
import { watchForRoom } from '../../../src/runtime/host/disk-watch.ts';
import { freeDiskMbAt } from '../../../src/runtime/host/facts.ts';
import { FakeClock } from '../../support/fake-clock.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

test.each([
  ['full', 0, 1],
  ['as it is', 1, 0],
  ['emptier', 2, 0],
])('nodes hear once of more room, and never of less: a disk that was %s', async (_, share, times) => {
  const [folder, clock, closed, told] = [temporaryFolder(), new FakeClock(), new AbortController(), []];
  const tools = { clock, closed: closed.signal };
  const watching = watchForRoom(folder, share * freeDiskMbAt(folder), tools, (freeMb) => told.push(freeMb));
  for (const limit = clock.now() + MINUTE; clock.step(limit); ) await nextTurn();
  closed.abort();
  await watching;
  expect(told).toHaveLength(times);
});
