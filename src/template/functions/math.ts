import { fail } from '../error.ts';
import { int64 } from '../value.ts';
import { type Functions, fn, numeric, type TemplateFunction } from './define.ts';

export const divisor = (integer: bigint): bigint => integer || fail('division by zero');

const isBelow = (a: bigint | number, b: bigint | number): boolean => a < b;
export const smaller = <Numeric extends bigint | number>(a: Numeric, b: Numeric): Numeric => (isBelow(a, b) ? a : b);
export const larger = <Numeric extends bigint | number>(a: Numeric, b: Numeric): Numeric => (isBelow(b, a) ? a : b);

/** The left operand comes last, so that it can be piped in. Two integers give an integer, and all else a float. */
const operator = (
  onIntegers: (left: bigint, right: bigint) => bigint,
  onFloats: (left: number, right: number) => number,
): TemplateFunction =>
  fn([numeric, numeric], (right, left) =>
    typeof left === 'bigint' && typeof right === 'bigint'
      ? int64(onIntegers(left, right))
      : onFloats(Number(left), Number(right)),
  );

export const math: Functions = {
  add: operator(
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  subtract: operator(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  multiply: operator(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  divide: operator(
    (a, b) => a / divisor(b),
    (a, b) => a / b,
  ),
  modulo: operator(
    (a, b) => a % divisor(b),
    () => fail('both arguments must be integers'),
  ),
  minimum: fn([numeric, numeric], smaller),
  maximum: fn([numeric, numeric], larger),
};
