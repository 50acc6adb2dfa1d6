import { expect, test } from 'vitest';
import { QuietTimes } from '../../src/runtime/templates/quiet-times.ts';

test('each change puts a render off by `min`, but never past `max` from the first', () => {
  const [quiet, template] = [new QuietTimes(), { Wait: { Min: 10, Max: 25 } }];
  expect(quiet.dueAt(template, 'a', 100)).toBe(110);
  expect(quiet.dueAt(template, 'a', 105)).toBe(110);
  expect(quiet.dueAt(template, 'b', 108)).toBe(118);
  expect(quiet.dueAt(template, 'c', 117)).toBe(125);
  expect(quiet.dueAt(template, undefined, 120)).toBeUndefined();
  expect(quiet.dueAt(template, 'd', 200)).toBe(210);
});
