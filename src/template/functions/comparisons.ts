import { compareText } from '../bytes.ts';
import { fail } from '../error.ts';
import { describe, isDeepEqual, Struct, type Value } from '../value.ts';
import { any, type Context, data, type Functions, fn, rest } from './define.ts';

const cannotCompare = (a: Value, b: Value): never => fail(`cannot compare ${describe(a)} with ${describe(b)}`);

function isEqual(a: Value, b: Value, { budget }: Context): boolean {
  if (a === null || b === null) return a === b;
  budget.spendOnWhole(a);
  if (a instanceof Struct && b instanceof Struct) return isDeepEqual(a, b);
  return typeof a === typeof b && typeof a !== 'object' ? a === b : cannotCompare(a, b);
}

function isLess(a: Value, b: Value): boolean {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b) < 0;
  if (typeof a === 'bigint' && typeof b === 'bigint') return a < b;
  return typeof a === 'number' && typeof b === 'number' ? a < b : cannotCompare(a, b);
}

export const comparisons: Functions = {
  eq: fn([any, any, rest(any)], (a, b, others, context) => [b, ...others].some((each) => isEqual(a, each, context))),
  ne: fn([any, any], (a, b, context) => !isEqual(a, b, context)),
  lt: fn([data, data], isLess),
  le: fn([data, data], (a, b) => isLess(a, b) || a === b),
  gt: fn([data, data], (a, b) => !isLess(a, b) && a !== b),
  ge: fn([data, data], (a, b) => !isLess(a, b)),
};
