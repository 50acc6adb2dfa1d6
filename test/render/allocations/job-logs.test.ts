import { expect, test } from 'vitest';
import { eventAt } from '../../../src/model/allocations/task-state.ts';
import type { LoggedTask } from '../../../src/model/jobs/job-logs.ts';
import { describeLoggedTask, LogPrefixes, plainLine } from '../../../src/render/allocations/job-logs.ts';

const logged = (ID: string, task: string, state = {}) =>
  ({
    allocation: { ID, JobID: 'web', Name: 'web.app[0]', ClientStatus: 'running', TaskStates: { [task]: state } },
    task,
  }) as unknown as LoggedTask;

test('prefixes line up, and a task keeps its colour while others come and go', () => {
  const [first, wide, later] = [logged('11111111', 'a'), logged('22222222', '日本'), logged('33333333', 'a')];
  const prefixes = new LogPrefixes();
  prefixes.meet([first, wide]);
  expect([prefixes.of(first, 'stdout'), prefixes.of(wide, 'stderr')]).toEqual([
    'app[0] a    11111111 | ',
    'app[0] 日本 22222222 ! ',
  ]);
  const colour = prefixes.colourOf(wide);
  prefixes.meet([later, wide]);
  expect(prefixes.colourOf(wide)).toBe(colour);
  expect(prefixes.colourOf(later)).not.toBe(colour);
});

test.each([
  ['\x1b[1;31mred\x1b[0m\x1b[2J\x1b[?1049l', 'red'],
  ['\x1b]0;title\x07\x1b]52;c;AAAA\x1b\\text\x1bc', 'text'],
  ['10%\r50%\r100%\r', '100%'],
  ['bell\x07\x9b\u202e\tend\x1b', 'bell\\u0007\\u009b\\u202e\tend\\u001b'],
])('%j is shown as %j', (line, shown) => expect(plainLine(line)).toBe(shown));

const event = (Type: string, more = {}) => eventAt(0, { Type, DisplayMessage: 'no such image', ...more });
const StartedAt = '2030-01-01T00:00:00Z';

test.each([
  [{ State: 'dead', Failed: true, Events: [event('Driver Failure')] }, 'never started: no such image'],
  [{ State: 'pending', Events: [event('Driver')] }, 'has not started yet: no such image'],
  [{ StartedAt, State: 'dead', Events: [event('Started'), event('Terminated')] }, 'exited with code 0'],
  [{ StartedAt, State: 'dead', Events: [event('Killing'), event('Terminated', { Signal: 2 })] }, 'was stopped'],
  [
    { StartedAt, State: 'pending', Events: [event('Terminated', { Signal: 9 })] },
    'was ended by signal 9, and restarts',
  ],
  [
    { StartedAt, State: 'dead', Failed: true, Events: [event('Terminated', { ExitCode: 3 }), event('Not Restarting')] },
    'exited with code 3, and has failed',
  ],
])('says how a task stands: %#', (state, words) => expect(describeLoggedTask(logged('1', 't', state))).toBe(words));
