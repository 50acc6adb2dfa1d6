import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Turnstile } from '../../src/runtime/turnstile.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

/** What happened, in order, when three callers came at once, and the first left something for the event loop. */
async function passThree(turnMs: number) {
  const { takeTurn } = new Turnstile({ turnMs });
  const happenings: string[] = [];
  async function pass(name: string) {
    await takeTurn();
    if (name === 'a') setImmediate(() => happenings.push('event loop'));
    happenings.push(`${name} begins`);
    for (let step = 0; step < 10; step++) await Promise.resolve();
    happenings.push(`${name} ends`);
  }
  await Promise.all(['a', 'b', 'c'].map(pass));
  await new Promise(setImmediate);
  return happenings.join(', ');
}

test('callers share a turn while it lasts, each finishing before the next is weighed', async () => {
  expect(await passThree(Infinity)).toBe('a begins, a ends, b begins, b ends, c begins, c ends, event loop');
});

test('once a turn is used up, the event loop comes before the next caller', async () => {
  expect(await passThree(0)).toBe('a begins, a ends, event loop, b begins, b ends, c begins, c ends');
});

test('those who ask to be first go before the others, and keep their own order', async () => {
  const { takeTurn } = new Turnstile();
  const passed: string[] = [];
  const callers = Object.entries({ a: 'last', b: 'first', c: 'last', d: 'first' } as const);
  await Promise.all(callers.map(([name, place]) => takeTurn(place).then(() => passed.push(name))));
  expect(passed).toEqual(['b', 'd', 'a', 'c']);
});

test.each([
  ['once the line is empty', Infinity, ['a', 'b', 'c', 'lull']],
  ['while a line that has had its time goes on', 0, ['a', 'lull', 'b', 'c']],
])('a lull comes %s', async (_, rushMs, expected) => {
  const turnstile = new Turnstile({ turnMs: 0, rushMs });
  const happenings: string[] = [];
  const callers = ['a', 'b', 'c'].map((name) => turnstile.takeTurn().then(() => happenings.push(name)));
  await Promise.all([...callers, turnstile.lull().then(() => happenings.push('lull'))]);
  expect(happenings).toEqual(expected);
});

test('with nobody in line, a lull comes before the event loop', async () => {
  const eventLoop = new Promise((resolve) => setImmediate(resolve, 'event loop'));
  expect(await Promise.race([eventLoop, new Turnstile().lull().then(() => 'lull')])).toBe('lull');
});

/** Time stands still, but for the millisecond that each call of `work` takes. */
function workOnStoppedClock() {
  const clock = { nowMs: 0, work: () => void clock.nowMs++ };
  const now = vi.spyOn(performance, 'now').mockImplementation(() => clock.nowMs);
  onTestFinished(() => now.mockRestore());
  return clock;
}

test('all connections that wait are accepted before a turn, which begins as soon as they are', async () => {
  const path = join(temporaryFolder(), 'socket');
  const clock = workOnStoppedClock();
  let accepted = 0;
  const server = createServer((socket) => {
    accepted++;
    clock.work();
    socket.destroy();
  });
  await once(server.listen(path), 'listening');
  onTestFinished(() => void server.close());
  await nextTurn();
  // To a Unix socket they are made at once, and wait in its backlog.
  for (let count = 0; count < 10; count++) connect(path).resume();
  await new Turnstile({ turnMs: Infinity }).takeTurn();
  expect(accepted).toBe(10);
});

test('an event loop that always has work holds a caller up for one turn and no longer', async () => {
  const clock = workOnStoppedClock();
  let busy = setImmediate(function again() {
    clock.work();
    busy = setImmediate(again);
  });
  onTestFinished(() => clearImmediate(busy));
  await new Turnstile({ turnMs: 15 }).takeTurn();
  expect(clock.nowMs).toBe(16);
});
