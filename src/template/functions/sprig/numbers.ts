// Sprig's arithmetic takes anything for a number, and what it cannot read for zero.

import { formatDuration, SECOND } from '../../../base/time.ts';
import { fail } from '../../error.ts';
import { show } from '../../format/printf.ts';
import { readFloat, readInteger } from '../../literals.ts';
import { int64, type Value } from '../../value.ts';
import { count } from '../collections.ts';
import {
  type Context,
  data,
  type Functions,
  fn,
  int,
  optional,
  type Parameter,
  rest,
  type TemplateFunction,
  text,
} from '../define.ts';
import { readDecimal } from '../encodings.ts';
import { divisor, larger, smaller } from '../math.ts';

function toInteger(value: Value): bigint {
  if (typeof value === 'string') return readInteger(value.replace(/\.0+$/, '')) ?? 0n;
  if (typeof value === 'number') return Number.isFinite(value) ? int64(BigInt(Math.trunc(value))) : 0n;
  return typeof value === 'object' ? 0n : BigInt(value);
}

const toFloat = (value: Value): number =>
  typeof value === 'string' ? (readFloat(value) ?? 0) : typeof value === 'object' ? 0 : Number(value);

const integer: Parameter<bigint> = { expected: 'a value', read: (...args) => toInteger(data.read(...args) ?? null) };
const float: Parameter<number> = { expected: 'a value', read: (...args) => toFloat(data.read(...args) ?? null) };

const overIntegers = (combine: (a: bigint, b: bigint) => bigint): TemplateFunction =>
  fn([integer, rest(integer)], (first, others) => others.reduce((a, b) => int64(combine(a, b)), first));

const overFloats = (combine: (a: number, b: number) => number): TemplateFunction =>
  fn([float, rest(float)], (first, others) => others.reduce((a, b) => combine(a, b), first));

function placesOf(number: number): number {
  const [, fraction = '', exponent = 0] = /(?:\.(\d+))?e(.*)/.exec(number.toExponential()) ?? [];
  return Math.max(fraction.length - Number(exponent), 0);
}

/** Sprig reckons in decimal, where 0.1 and 0.2 make 0.3. Rounding to the places of the exact result gives the same. */
const toPlaces = (result: number, places: number): number => (places > 100 ? result : Number(result.toFixed(places)));
const addDecimals = (a: number, b: number): number => toPlaces(a + b, Math.max(placesOf(a), placesOf(b)));

function divideDecimals(a: number, b: number): number {
  const quotient = a / (b || fail('division by zero'));
  const short = Number(quotient.toPrecision(15));
  return toPlaces(
    toPlaces(short * b, placesOf(short) + placesOf(b)) === a && placesOf(short) < 12 ? short : quotient,
    16,
  );
}

function round(number: number, places: number, threshold = 0.5): number {
  const scaled = number * 10 ** places;
  return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / 10 ** places;
}

/** Like the shell's: `END`, `START END` or `START STEP END`, with the end included. */
function sequence(bounds: readonly number[], context: Context): string {
  const end = bounds.at(-1);
  if (end === undefined || bounds.length > 3) return '';
  const [start = 1, step] = bounds.slice(0, -1);
  const direction = end < start ? -1 : 1;
  return count(start, end + direction, step ?? direction, context).join(' ');
}

export const numbers: Functions = {
  int: fn([integer], (value) => value),
  int64: fn([integer], (value) => value),
  float64: fn([float], (value) => value),
  atoi: fn([text], (written) => readDecimal(written) ?? 0n),
  toDecimal: fn([data], (octal) => readInteger(`0o${show(octal)}`) ?? 0n),
  add1: fn([integer], (value) => int64(value + 1n)),
  add: fn([rest(integer)], (all) => all.reduce((a, b) => int64(a + b), 0n)),
  mul: overIntegers((a, b) => a * b),
  sub: fn([integer, integer], (a, b) => int64(a - b)),
  div: fn([integer, integer], (a, b) => int64(a / divisor(b))),
  mod: fn([integer, integer], (a, b) => a % divisor(b)),
  max: overIntegers(larger),
  biggest: overIntegers(larger),
  min: overIntegers(smaller),
  add1f: fn([float], (value) => addDecimals(value, 1)),
  addf: overFloats(addDecimals),
  subf: overFloats((a, b) => addDecimals(a, -b)),
  mulf: overFloats((a, b) => toPlaces(a * b, placesOf(a) + placesOf(b))),
  divf: overFloats(divideDecimals),
  maxf: overFloats(Math.max),
  minf: overFloats(Math.min),
  floor: fn([float], Math.floor),
  ceil: fn([float], Math.ceil),
  round: fn([float, int, optional(float)], round),
  randInt: fn([int, int], (least, bound, { source }) =>
    bound > least ? BigInt(least + Math.floor(source.random() * (bound - least))) : fail('the range is empty'),
  ),
  until: fn([int], (stop, context) => count(0, stop, stop < 0 ? -1 : 1, context)),
  untilStep: fn([int, int, int], count),
  seq: fn([rest(int)], sequence),
  duration: fn([integer], (seconds) => formatDuration(Number(seconds) * SECOND)),
};
