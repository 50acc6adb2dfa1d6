import { expect, test } from 'vitest';
import { forBash, wordsOf } from '../../../src/cli/completion/line.ts';

test.each([
  ['stop ', ['stop', '']],
  ['stop my\\ ', ['stop', 'my ']],
  [`stop 'a b' "c \\"d`, ['stop', 'a b', 'c "d']],
  ["stop '' 'web ", ['stop', '', 'web ']],
])('the words of %j are %j', (line, words) => expect(wordsOf(line)).toEqual(words));

test.each([
  ['fs w', 'w', 'web.app[1]', 'web.app\\[1\\]'],
  ["fs 'w", 'w', 'web.app[1]', 'web.app[1]'],
  ['stop a', 'a', 'a $(b)', 'a\\ \\$\\(b\\)'],
  ['stop "a', 'a', 'a $(b)', 'a \\$(b)'],
  ["stop 'i", 'i', "it's", "it'\\''s"],
  ['stop a:b', 'b', 'a:bc', 'bc'],
  ['stop -namespace=p', 'p', '-namespace=prod', 'prod'],
])('at the end of %j, bash replaces %j for %j with %j', (line, replaced, value, put) =>
  expect(forBash(value, line, replaced)).toBe(put),
);
