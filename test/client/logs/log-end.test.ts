import { expect, onTestFinished, test, vi } from 'vitest';
import { untilTaskEnds } from '../../../src/client/logs/log-end.ts';
import { systemClock } from '../../../src/system/clock.ts';

/** Each step is a second of silence and a heartbeat (`.`), a heartbeat that was waiting (`,`), or output. */
async function followed(State: string, steps: string) {
  let now = 0;
  const clock = vi.spyOn(systemClock, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const api = {
    async *watch() {
      yield { ClientStatus: 'running', TaskStates: { main: { State } } };
      await new Promise(() => {});
    },
  };
  async function* frames() {
    for (const step of steps) {
      await new Promise(setImmediate);
      if (step === '.') now += 1e9;
      yield /\w/.test(step) ? { Data: step } : {};
    }
  }
  let text = '';
  for await (const { Data = '' } of untilTaskEnds(api, { allocation: { ID: 'a' }, task: 'main' }, frames()))
    text += Data;
  return text;
}

test.each([
  ['goes on through any silence while the task runs', 'running', 'a....b', 'ab'],
  ['stops after two silences once it has ended', 'dead', 'a.b.c..x', 'abc'],
  ['does not take heartbeats that piled up behind a slow reader for silence', 'dead', 'a,,,,b..x', 'ab'],
])('a follower %s', async (_, state, steps, expected) => {
  expect(await followed(state, steps)).toBe(expected);
});
