import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { argumentsIn, fromGoFlags } from '../../../src/cli/flags/go-flags.ts';
import { suggestWith } from '../../../src/render/text/shell.ts';

const FLAGS = { purge: { type: 'boolean' }, address: { type: 'option' } };

test.each(['web', '-address=elsewhere', '--', "a';b", '$(echo)', '*', '~'])('%s is pasted as an argument', (name) => {
  const script = `nomadish() { shift; printf '%s\\n' "$@"; }; ${suggestWith([])('stop', ['-purge'], name)}`;
  const words = fromGoFlags(execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trim().split('\n'), FLAGS);
  expect([words[0], argumentsIn(words)]).toEqual(['--purge', [name]]);
});
