import { expect, test } from 'vitest';
import { MINUTE, SECOND } from '../../../src/base/time.ts';
import { decideRestart } from '../../../src/runtime/task/restart-policy.ts';

const decide = ({ policy = {}, attempts = 0, ...question }) =>
  decideRestart({
    policy: { Attempts: 2, Interval: 30 * MINUTE, Delay: 16 * SECOND, Mode: 'fail', ...policy },
    window: { openedAt: 0, attempts },
    outcome: 'failed',
    now: 10 * MINUTE,
    random: 0,
    ...question,
  });

test.each([
  ['success is the end', { outcome: 'succeeded', attempts: 2 }, { kind: 'finish' }],
  ['the last attempt is allowed', { attempts: 1 }, { kind: 'restart', delay: 16 * SECOND, window: { attempts: 2 } }],
  ['jitter adds up to a quarter', { random: 1 }, { kind: 'restart', delay: 20 * SECOND }],
  [
    'one more fails',
    { attempts: 2 },
    { kind: 'fail', reason: 'Exceeded allowed attempts 2 in interval 30m0s and mode is "fail"' },
  ],
  ['no attempts', { policy: { Attempts: 0 } }, { kind: 'fail', reason: 'Policy allows no restarts' }],
  [
    'a new interval has new attempts',
    { attempts: 2, now: 31 * MINUTE },
    { kind: 'restart', window: { openedAt: 31 * MINUTE, attempts: 1 } },
  ],
  [
    'mode delay waits out the interval',
    { attempts: 2, policy: { Mode: 'delay' } },
    { kind: 'restart', delay: 20 * MINUTE },
  ],
  [
    'what cannot pass is not retried',
    { outcome: 'unrecoverable', policy: { Mode: 'delay' } },
    { kind: 'fail', reason: 'Error was unrecoverable' },
  ],
])('%s', (_, question, decision) => expect(decide(question)).toMatchObject(decision));
