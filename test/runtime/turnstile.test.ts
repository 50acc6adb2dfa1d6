import { expect, test } from 'vitest';
import { Turnstile } from '../../src/runtime/turnstile.ts';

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
