import { expect, test } from 'vitest';
import { patternsComplaint } from '../../src/base/pattern-limits.ts';

const long = 'a'.repeat(100);

test.for([
  'a{1000}'.repeat(51),
  `(${long}){1000}`,
  `(${long}){1,1000}`,
  `((${long}){30}){30,}`,
  `(${long}[)]\\)[])][[:alpha:])]\\Q)\\E){1000}`,
  `(${long})*(?i)\\Q\\E{1000}`,
])('a pattern that is too long when written out is refused: %#', (pattern) => {
  expect(patternsComplaint([pattern])).toContain('written out');
});

test.for([
  '^[a-zA-Z0-9_.-]{1,1000}$',
  `(${long})b{1000}`,
  `(${long})\\{1000}`,
  `(${long})\\x{1000}`,
  `(${long})[{1000}]`,
  '(['.repeat(2000),
])('one that only looks so is not: %#', (pattern) => {
  expect(patternsComplaint([pattern])).toBeUndefined();
});
