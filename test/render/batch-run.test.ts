import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { holdUpsOf } from '../../src/render/rollout/batch-run.ts';
import { allocation, event } from '../support/rollouts.ts';

const missing = event('Template', { DisplayMessage: 'Missing: variable "db"' });

test.each([
  ['waits for a variable', allocation('pending', [missing]), ['web.app[0]: task "server": Missing: variable "db"']],
  ['has got it', allocation('running', [missing, event('Started')]), []],
  ['is merely starting', allocation('pending', [event('Task Setup')]), []],
])('what -wait says of a task that %s', (_, waiting, expected) => {
  expect(holdUpsOf({ allocations: [waiting] }).map(({ text }) => stripVTControlCharacters(text))).toEqual(expected);
});
