import { expect, test } from 'vitest';
import { QuietTimes } from '../../../src/runtime/templates/quiet-times.ts';

test('each change puts a render off by `min`, but never past `max` from the first', () => {
  const [quiet, template] = [new QuietTimes(), { Wait: { Min: 10, Max: 25 } }];
  const look = (change, now) => quiet.takeDue(new Map([[template, change]]), now);
  expect(look('a', 100)).toEqual({ due: [], nextAt: 110 });
  expect(look('a', 105).nextAt).toBe(110);
  expect(look('b', 108).nextAt).toBe(118);
  expect(look('c', 117).nextAt).toBe(125);
  expect(look(undefined, 120)).toEqual({ due: [], nextAt: Infinity });
  expect(look('d', 200).nextAt).toBe(210);
  expect(look('d', 210)).toEqual({ due: [template], nextAt: Infinity });
  expect(look('e', 220).nextAt).toBe(230);
});
