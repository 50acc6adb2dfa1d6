import { expect, test } from 'vitest';
import { coreUsageBetween } from '../../../src/runtime/host/core-usage.ts';
import { coreTimesIn } from '../../../src/system/platform/linux.ts';

const sample = ({ user = 100, system = 100, idle = 100, iowait = 100 }, name = 'cpu0') =>
  coreTimesIn(`cpu  9 9 9 9 9 9 9 9 0 0\n${name} ${user} 0 ${system} ${idle} ${iowait} 0 0 0 0 0\nintr 1 2 3\n`);

test.each([
  ['equal samples', {}, [0, 0, 0, 0]],
  ['iowait that goes backwards', { iowait: 60 }, [0, 0, 0, 0]],
  ['iowait that goes backwards on a busy core', { user: 115, system: 105, iowait: 60 }, [75, 25, 0, 100]],
  ['iowait that is recounted as idle', { user: 105, idle: 155, iowait: 60 }, [25, 0, 75, 25]],
  ['a core that mostly waits for a disk', { system: 102, iowait: 118 }, [0, 10, 90, 10]],
])('%s', (_, after, [User, System, Idle, TotalPercent]) => {
  expect(coreUsageBetween(sample({}), sample(after), 2000)).toEqual([
    { CPU: 'cpu0', User, System, Idle, TotalPercent, TotalTicks: expect.closeTo(20 * TotalPercent) },
  ]);
});

test('a core that has just come online has no history', () => {
  expect(coreUsageBetween(sample({}), sample({ user: 900 }, 'cpu7'), 2000)).toMatchObject([
    { CPU: 'cpu7', TotalPercent: 0 },
  ]);
});
