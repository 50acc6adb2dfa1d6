import { expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, MILLISECOND, MINUTE, SECOND, toTimestamp } from '../../src/base/time.ts';
import { delayLeft } from '../../src/runtime/task/record.ts';
import { decideRestart } from '../../src/runtime/task/restart-policy.ts';
import { endsWithin, sleep } from '../../src/runtime/waiting.ts';
import { systemClock } from '../../src/system/clock.ts';
import { FakeClock } from '../support/fake-clock.ts';

test('a pause ends on time though the clock is set back', async () => {
  const paused = sleep(systemClock, 5 * MILLISECOND);
  const setBack = vi.spyOn(Date, 'now').mockReturnValue(0);
  onTestFinished(() => setBack.mockRestore());
  await expect(paused).resolves.toBeUndefined();
});

test('a timeout is not cut short by a clock that is set forwards', async () => {
  const clock = new FakeClock();
  const work = sleep(clock, 4 * SECOND);
  const isInTime = endsWithin(clock, 5 * SECOND, work);
  clock.setBy(HOUR);
  expect(clock.step(clock.now() + 3 * SECOND)).toBe(false);
  clock.step(clock.now() + SECOND);
  expect(await isInTime).toBe(true);
});

test.each([
  [5 * SECOND, 10 * SECOND],
  [-2 * HOUR, 15 * SECOND],
])('a restart is never further off than its delay', (sinceFailure, left) => {
  const failedAt = 10 * HOUR;
  const record = { notBefore: failedAt + 15 * SECOND, state: { LastRestart: toTimestamp(failedAt) } };
  expect(delayLeft(record, failedAt + sinceFailure)).toBe(left);
});

test('attempts that are dated in the future do not count', () => {
  const policy = { Attempts: 1, Interval: MINUTE, Delay: SECOND, Mode: 'delay' };
  const question = { policy, window: { openedAt: 3 * HOUR, attempts: 1 }, outcome: 'failed', now: HOUR, random: 0 };
  expect(decideRestart(question)).toMatchObject({ kind: 'restart', delay: SECOND });
});
