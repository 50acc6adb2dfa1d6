import { expect, test } from 'vitest';
import { fromGoFlags } from '../../../src/cli/flags/go-flags.ts';

const flags = {
  detach: { type: 'boolean' },
  diff: { type: 'boolean', allowNo: true },
  follow: { type: 'boolean', char: 'f' },
  var: { type: 'option' },
} as const;

test.each([
  ['-detach a', '--detach a'],
  ['--detach=true -f', '--detach --follow'],
  ['-detach=false a', 'a'],
  ['-diff=false', '--no-diff'],
  ['-no-diff', '--no-diff'],
  ['-var a=1 -var=b=2 file', '--var=a=1 --var=b=2 file'],
  ['-var -detach', '--var=-detach'],
  ['- -- -detach', '- -- -detach'],
])('%s becomes %s', (typed, rewritten) => expect(fromGoFlags(typed.split(' '), flags).join(' ')).toBe(rewritten));

test.each([
  ['-detatch', 'There is no flag -detatch. Did you mean -detach?'],
  ['-detach=maybe', '-detach takes true or false, not "maybe".'],
  ['-var', '-var needs a value.'],
])('%s is refused', (typed, message) => expect(() => fromGoFlags([typed], flags)).toThrow(message));
