// Functions of any kind of value: defaults, choices and types.

import { fail } from '../../error.ts';
import { Dict, isDeepEqual, isList, isTrue, Struct, typeOf, type Value } from '../../value.ts';
import { any, bool, data, type Functions, fn, optional, rest, text } from '../define.ts';

function kindOf(value: Value): string {
  if (value instanceof Struct) return value.type.startsWith('*') ? 'ptr' : 'struct';
  return value === null ? 'invalid' : isList(value) ? 'slice' : value instanceof Dict ? 'map' : typeOf(value);
}

function deepCopy(value: Value): Value {
  if (isList(value)) return value.map(deepCopy);
  if (!(value instanceof Dict)) return value;
  return new Dict(
    [...value].map(([key, item]) => [key, deepCopy(item)]),
    value.traits,
  );
}

export const values: Functions = {
  default: fn([any, optional(any)], (fallback, value = null) => (isTrue(value) ? value : fallback)),
  empty: fn([any], (value) => !isTrue(value)),
  coalesce: fn([rest(any)], (all) => all.find(isTrue) ?? null),
  all: fn([rest(any)], (all) => all.every(isTrue)),
  any: fn([rest(any)], (all) => all.some(isTrue)),
  ternary: fn([any, any, bool], (ifTrue, ifFalse, condition) => (condition ? ifTrue : ifFalse)),
  fail: fn([text], fail),
  typeOf: fn([data], typeOf),
  typeIs: fn([text, data], (type, value) => type === typeOf(value)),
  typeIsLike: fn([text, data], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  kindOf: fn([any], kindOf),
  kindIs: fn([text, any], (kind, value) => kind === kindOf(value)),
  deepEqual: fn([data, data], isDeepEqual),
  deepCopy: fn([data], deepCopy),
  unixEpoch: fn([any], (time) =>
    time instanceof Struct && typeof time.traits.json === 'bigint'
      ? String(time.traits.json / 1_000_000_000n)
      : fail('argument 1 must be a time'),
  ),
};
