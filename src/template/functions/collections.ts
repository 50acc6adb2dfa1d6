import { fail } from '../error.ts';
import { Dict, isList, isTrue, type List, type Value } from '../value.ts';
import {
  any,
  type Context,
  type Functions,
  fn,
  int,
  list,
  optional,
  type Parameter,
  rest,
  wholeDict,
} from './define.ts';
import { readDecimal } from './encodings.ts';

function contains(needle: Value, whole: Value, { budget }: Context): boolean {
  if (typeof whole === 'string') {
    budget.spendOnText(whole.length);
    return typeof needle === 'string' && whole.includes(needle);
  }
  if (!isList(whole) || typeof needle === 'object') return false;
  budget.spend(whole.length / 4);
  return whole.includes(needle);
}

const hasAll = (needles: List, whole: Value, context: Context): boolean =>
  needles.every((needle) => contains(needle, whole, context));

const hasAny = (needles: List, whole: Value, context: Context): boolean =>
  needles.some((needle) => contains(needle, whole, context));

/** From `start` up to, but not including, `stop`. */
export function count(start: number, stop: number, step: number, { budget }: Context): bigint[] {
  const length = step === 0 ? 0 : Math.max(Math.ceil((stop - start) / step), 0);
  budget.spendOnItems(length);
  return Array.from({ length }, (_, at) => BigInt(start + at * step));
}

const bound: Parameter<number> = {
  expected: 'an integer',
  read: (value, budget) => int.read(typeof value === 'string' ? (readDecimal(value) ?? null) : value, budget),
};

/** Changes `target`, and maps within it. Unless it overrides, only what is missing or empty there is filled in. */
export function merge(target: Dict, sources: readonly Dict[], overrides: boolean): Dict {
  for (const [key, value] of sources.flatMap((source) => [...source])) {
    const present = target.get(key) ?? null;
    if (present instanceof Dict && value instanceof Dict) merge(present, [value], overrides);
    else if (overrides || !isTrue(present)) target.set(key, value);
  }
  return target;
}

/** Keys such as `a/b/c` become maps within maps. */
export function explode(pairs: Iterable<readonly [string, Value]>, { budget }: Context): Dict {
  const root = new Dict();
  for (const [path, value] of pairs) {
    const folders = path.split('/');
    const name = folders.pop();
    budget.spendOnItems(folders.length * 4);
    const parent = folders.reduce((outer, folder) => {
      const inner = outer.get(folder) ?? new Dict();
      outer.set(folder, inner);
      return inner instanceof Dict ? inner : fail(`"${path}" is inside "${folder}", which already has a value`);
    }, root);
    if (name) parent.set(name, value);
  }
  return root;
}

export const collections: Functions = {
  contains: fn([any, any], contains),
  in: fn([any, any], (whole, needle, context) => contains(needle, whole, context)),
  containsAll: fn([list, any], hasAll),
  containsAny: fn([list, any], hasAny),
  containsNone: fn([list, any], (...args) => !hasAny(...args)),
  containsNotAll: fn([list, any], (...args) => !hasAll(...args)),
  loop: fn([bound, optional(bound)], (first, second, context) =>
    second === undefined ? count(0, first, 1, context) : count(first, second, 1, context),
  ),
  explodeMap: fn([wholeDict], (flat, context) => explode(flat.sorted(), context)),
  mergeMap: fn([wholeDict, rest(wholeDict)], (target, sources) => merge(target, sources, false)),
  mergeMapWithOverride: fn([wholeDict, rest(wholeDict)], (target, sources) => merge(target, sources, true)),
};
