import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDuration, fromTimestamp, NEVER, parseDuration, toTimestamp } from '../../src/base/time.ts';

test.each([
  ['0', 0],
  ['200ms', 2e8],
  ['1h30m', 5.4e12],
  ['-1.5s', -1.5e9],
  ['.5m', 3e10],
  ['3µs', 3000],
])('%s is %d ns', (text, nanos) => expect(parseDuration(text)).toBe(nanos));

test.each(['', '5', '1d', '1s ', 's', '-', '1h-5m', '9999999h'])('"%s" is not a duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test.each([
  [3.6e12, '1h0m0s'],
  [9e10, '1m30s'],
  [1e10, '10s'],
  [1.5e9, '1.5s'],
  [2e8, '200ms'],
  [0, '0s'],
])('%d ns is written %s', (nanos, text) => expect(formatDuration(nanos)).toBe(text));

test('a written duration reads back the same', () => {
  const roundTrips = fc.property(fc.maxSafeInteger(), (nanos) => parseDuration(formatDuration(nanos)) === nanos);
  fc.assert(roundTrips, { seed: 1 });
});

test('timestamps convert both ways, and an unset one is no time', () => {
  expect(fromTimestamp(toTimestamp(1.7e18))).toBe(1.7e18);
  expect(fromTimestamp(NEVER)).toBeUndefined();
});
