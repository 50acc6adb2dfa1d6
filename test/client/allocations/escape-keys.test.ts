import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { withEscapes } from '../../../src/client/allocations/escape-keys.ts';

test.each([
  [['~.', 'never'], '<hung up>'],
  [['ls\r~', '.never'], 'ls\r<hung up>'],
  [['a~.'], 'a~.'],
  [['~~.'], '~.'],
  [['~', '/bin\r'], '~/bin\r'],
  [['~\r~.'], '~\r<hung up>'],
])('%j is passed on as %j', async (typed, expected) => {
  let passed = '';
  const hangUp = () => {
    passed += '<hung up>';
  };
  for await (const keys of withEscapes(Readable.from(typed.map((text) => Buffer.from(text))), 0x7e, hangUp))
    passed += Buffer.from(keys);
  expect(passed).toBe(expected);
});
