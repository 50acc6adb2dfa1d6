import { fail } from '../../error.ts';
import { show } from '../../format/printf.ts';
import { Dict, describe, type List, type Value } from '../../value.ts';
import { merge } from '../collections.ts';
import { any, type Context, dict, type Functions, fn, rest, text, wholeDict } from '../define.ts';

/** Keys and values by turns. */
function dictOf(flat: List, { budget }: Context): Dict {
  const made = new Dict();
  for (let at = 0; at < flat.length; at += 2) {
    const [key = null, value = ''] = flat.slice(at, at + 2);
    budget.spendOnWhole(key);
    made.set(show(key), value);
  }
  return made;
}

/** Keys, then a default, then the map. */
function dig(args: List): Value {
  const [fallback = null, root = null] = args.slice(-2);
  if (args.length < 3) fail('takes one or more keys, a default and a map');
  let value: Value | undefined = root;
  for (const key of args.slice(0, -2)) {
    if (typeof key !== 'string') fail(`a key must be a string, but is ${describe(key)}`);
    value = value instanceof Dict ? value.get(key) : fail(`cannot look up "${key}" in ${describe(value)}`);
    if (value === undefined) return fallback;
  }
  return value;
}

export const dicts: Functions = {
  dict: fn([rest(any)], dictOf),
  get: fn([dict, text], (map, key) => (map.has(key) ? (map.get(key) ?? null) : '')),
  set: fn([dict, text, any], (map, key, value) => map.set(key, value)),
  unset: fn([dict, text], (map, key) => {
    map.delete(key);
    return map;
  }),
  hasKey: fn([dict, text], (map, key) => map.has(key)),
  keys: fn([rest(wholeDict)], (maps) => maps.flatMap((map) => map.sorted().map(([key]) => key))),
  values: fn([wholeDict], (map) => map.sorted().map(([, value]) => value)),
  pluck: fn([text, rest(dict)], (key, maps) => maps.filter((map) => map.has(key)).map((map) => map.get(key) ?? null)),
  pick: fn([wholeDict, rest(text)], (map, keys) => new Dict([...map].filter(([key]) => keys.includes(key)))),
  omit: fn([wholeDict, rest(text)], (map, keys) => new Dict([...map].filter(([key]) => !keys.includes(key)))),
  dig: fn([rest(any)], dig),
  merge: fn([wholeDict, rest(wholeDict)], (target, sources) => merge(target, sources, false)),
  mergeOverwrite: fn([wholeDict, rest(wholeDict)], (target, sources) => merge(target, sources, true)),
};
