import { expect, test } from 'vitest';
import { jsonBytes, lasting } from '../../src/http/json-bytes.ts';

test('a list reads as plain JSON, whichever of its rows last', () => {
  const [kept, other] = [lasting({ Name: 'büro' }), { Name: 'db' }];
  for (const value of [[], [kept], [other, kept, null, 1, kept], { rows: [kept] }, null])
    expect(String(jsonBytes(value))).toBe(JSON.stringify(value));
});

test('a row that lasts is written once, and any other each time', () => {
  const counting = () => {
    let times = 0;
    return { toJSON: () => ++times };
  };
  const rows = [lasting(counting()), counting()];
  expect([String(jsonBytes(rows)), String(jsonBytes(rows))]).toEqual(['[1,1]', '[1,2]']);
});
