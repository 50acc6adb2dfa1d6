import { expect, test } from 'vitest';
import { SECOND } from '../../../src/base/time.ts';
import { measureTask, SAMPLING_TIME } from '../../../src/runtime/task/usage.ts';
import { neverSet } from '../../support/fake-clock.ts';

test('CPU is the rate since the last request if that was recent, and is otherwise measured afresh', async () => {
  let [time, userCpu] = [0, 0];
  const clock = neverSet({
    now: () => time,
    at(due: number, callback: () => void) {
      time = due;
      queueMicrotask(callback);
      return () => {};
    },
  });
  const task = { sample: async () => ({ time, userCpu, systemCpu: 0, memory: {} }) };
  const afterOneBusySecondIn = async (gap: number) => {
    time += gap;
    userCpu += SECOND;
    const askedAt = time;
    const { ResourceUsage } = await measureTask(task, clock, 1000);
    return { mhz: ResourceUsage.CpuStats.TotalTicks, waited: time - askedAt };
  };
  expect(await afterOneBusySecondIn(4 * SECOND)).toEqual({ mhz: 0, waited: SAMPLING_TIME });
  expect(await afterOneBusySecondIn(4 * SECOND)).toEqual({ mhz: 250, waited: 0 });
  expect(await afterOneBusySecondIn(60 * SECOND)).toEqual({ mhz: 0, waited: SAMPLING_TIME });
});
