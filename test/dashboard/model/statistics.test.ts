import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MAX_REQUESTS, ROUND } from '../../../src/dashboard/model/rounds.ts';
import { MAX_SAMPLES, MAX_TRACKS, Statistics } from '../../../src/dashboard/model/statistics.ts';
import { FakeClock } from '../../support/fake-clock.ts';

const usage = (TotalTicks: number) => ({
  ResourceUsage: { CpuStats: { TotalTicks }, MemoryStats: { RSS: 0, Usage: 7 } },
});
const some = (count: number, prefix = 'a') =>
  Array.from({ length: count }, (_, at) => ({ ID: prefix + at, Namespace: 'default' }));

test('few are asked at once, and those that leave the view before their turn not at all', async () => {
  const asked: string[] = [];
  const answers: (() => void)[] = [];
  const measure = ({ ID }) => new Promise((resolve) => asked.push(ID) && answers.push(() => resolve(usage(1))));
  const statistics = new Statistics(measure, new FakeClock(), () => {});
  statistics.want(some(40));
  statistics.want(some(1, 'b'));
  expect(asked).toHaveLength(MAX_REQUESTS);
  for (const answer of answers) answer();
  await nextTurn();
  expect(asked.slice(MAX_REQUESTS)).toEqual(['b0']);
});

test('each is asked once a round, history is bounded, and a failure leaves no old figure', async () => {
  const clock = new FakeClock();
  let [count, isDown] = [0, false];
  const statistics = new Statistics(
    async () => (isDown ? Promise.reject(new Error('down')) : usage(++count)),
    clock,
    () => {},
  );
  const round = async (allocations) => {
    clock.step(clock.now() + ROUND);
    for (const _ of ['drawing', 'another']) {
      statistics.want(allocations);
      await nextTurn();
    }
  };
  for (let rounds = 0; rounds < 20; rounds++) await round(some(1));
  expect(statistics.samplesOf('a0')).toHaveLength(MAX_SAMPLES);
  expect(statistics.samplesOf('a0').at(-1)).toEqual({ cpuMhz: 20, memoryBytes: 7 });

  await round(some(MAX_TRACKS, 'b'));
  expect([statistics.samplesOf('a0').length, statistics.samplesOf('b0').length]).toEqual([0, 1]);
  isDown = true;
  await round(some(1, 'b'));
  expect(statistics.samplesOf('b0')).toEqual([]);
});

test('the zeros of an allocation that Nomad has not measured are no figure', async () => {
  const statistics = new Statistics(
    async () => ({ ...usage(0), Timestamp: 0 }),
    new FakeClock(),
    () => {},
  );
  statistics.want(some(1));
  await nextTurn();
  expect(statistics.samplesOf('a0')).toEqual([]);
});
