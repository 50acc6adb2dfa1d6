import { expect, test } from 'vitest';
import { jsonBytes, lasting, sharing } from '../../src/http/json-bytes.ts';

const textOf = (value: unknown) => String(jsonBytes(value));

test('a list reads as plain JSON, whichever of its rows last', () => {
  const [kept, other] = [lasting({ Name: 'büro' }), { Name: 'db' }];
  for (const value of [[], [kept], [other, kept, null, 1, kept], { rows: [kept] }, null])
    expect(textOf(value)).toBe(JSON.stringify(value));
});

test('a row that lasts is written once, and any other each time', () => {
  const counting = () => {
    let times = 0;
    return { toJSON: () => ++times };
  };
  const rows = [lasting(counting()), counting()];
  expect([textOf(rows), textOf(rows)]).toEqual(['[1,1]', '[1,2]']);
  lasting(rows);
  expect([textOf(rows), textOf(rows)]).toEqual(['[1,3]', '[1,3]']);
});

test('what rows share is written once', () => {
  const [web, db] = [{ ID: 'web' }, { ID: 'db' }];
  const rows = [web, db, web].map((Job, ID) => sharing('Job', { ID, Job }));
  expect(textOf(rows)).toBe(JSON.stringify(rows));
  const pieces = jsonBytes(rows, 10);
  expect(String(Buffer.concat(pieces))).toBe(JSON.stringify(rows));
  expect(new Set(pieces.filter((piece) => piece.includes('web'))).size).toBe(1);
});
