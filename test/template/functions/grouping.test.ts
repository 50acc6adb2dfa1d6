import { expect, test } from 'vitest';
import { Budget } from '../../../src/template/budget.ts';
import { toJson } from '../../../src/template/format/json.ts';
import { callFunction } from '../../../src/template/functions/define.ts';
import { grouping } from '../../../src/template/functions/grouping.ts';
import { dictOfStrings, Struct } from '../../../src/template/value.ts';

const call = (name, ...values) =>
  JSON.parse(toJson(callFunction(name, grouping[name], values, { budget: new Budget(() => 0) })));

const pairs = Object.entries({ top: '0', 'a/b': '1', 'a/c/d': '2', 'e/': '' }).map(
  ([Key, Value]) => new Struct('*KeyPair', { Key, Value }),
);

test('explode makes maps of folders', () => {
  expect(call('explode', pairs)).toEqual({ top: '0', a: { b: '1', c: { d: '2' } }, e: {} });
});

test('byKey groups by the top folder, and leaves out what is in none', () => {
  expect(call('byKey', pairs)).toEqual({
    a: [
      { Key: 'b', Value: '1' },
      { Key: 'c/d', Value: '2' },
    ],
  });
});

test('byMeta joins the values, and pads numbers', () => {
  const services = [{ tier: 'dev', shard: '7' }, { tier: 'dev', shard: '7' }, {}].map(
    (meta) => new Struct('*HealthService', { ServiceMeta: dictOfStrings(Object.entries(meta)) }),
  );
  const sizes = Object.entries(call('byMeta', 'tier,shard|int', services)).map(([key, group]) => [key, group.length]);
  expect(sizes).toEqual([
    ['_no_tier__00000', 1],
    ['dev_00007', 2],
  ]);
});
