import { fail } from '../../error.ts';
import { isDeepEqual, isTrue, type List, type Value } from '../../value.ts';
import { sliceOf } from '../builtins.ts';
import { any, type Context, type Functions, fn, int, list, optional, rest } from '../define.ts';

const has = (items: List, wanted: Value, { budget }: Context): boolean =>
  items.some((item) => {
    budget.spend(1);
    budget.spendOnWhole(wanted);
    return isDeepEqual(wanted, item);
  });

const listOf = fn([rest(any)], (items) => items);
const append = fn([list, any], (items, item) => [...items, item]);

export const lists: Functions = {
  list: listOf,
  tuple: listOf,
  append,
  push: append,
  prepend: fn([list, any], (items, item) => [item, ...items]),
  concat: fn([rest(list)], (all) => all.flat()),
  first: fn([list], (items) => items[0] ?? null),
  last: fn([list], (items) => items.at(-1) ?? null),
  rest: fn([list], (items) => items.slice(1)),
  initial: fn([list], (items) => items.slice(0, -1)),
  reverse: fn([list], (items) => items.toReversed()),
  compact: fn([list], (items) => items.filter(isTrue)),
  slice: fn([list, optional(int), optional(int)], (items, ...range) =>
    items.length ? sliceOf(items, ...range) : null,
  ),
  has: fn([any, any], (wanted, items, context) =>
    items === null
      ? false
      : has(list.read(items, context.budget) ?? fail('argument 2 must be a list'), wanted, context),
  ),
  without: fn([list, rest(any)], (items, unwanted, context) => items.filter((item) => !has(unwanted, item, context))),
  uniq: fn([list], (items, context) => {
    const kept: Value[] = [];
    for (const item of items) if (!has(kept, item, context)) kept.push(item);
    return kept;
  }),
  chunk: fn([int, list], (size, items, { budget }) => {
    if (size < 1) fail('the size must be at least 1');
    budget.spendOnItems(items.length);
    return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
  }),
};
