import { HclNumber } from '../number.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, fixed, variadic } from './define.ts';
import { integer, number, string } from './parameters.ts';

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const MAX_DIGITS = 4000;
const num = number('num');

export const numericFunctions: FunctionFamily = {
  abs: fixed([num], (value) => (value.sign < 0 ? value.negated() : value)),
  ceil: fixed([num], (value) => value.negated().floor().negated()),
  floor: fixed([num], (value) => value.floor()),
  log: fixed([num, number('base')], (value, base) =>
    HclNumber.of(Math.log(value.toNumber()) / Math.log(base.toNumber())),
  ),
  max: variadic([num], num, (first, rest) => rest.reduce((a, b) => (b.compare(a) > 0 ? b : a), first)),
  min: variadic([num], num, (first, rest) => rest.reduce((a, b) => (b.compare(a) < 0 ? b : a), first)),
  parseint: fixed([string('number'), integer('base')], parseInteger),
  pow: fixed([num, number('power')], (value, power) => HclNumber.of(value.toNumber() ** power.toNumber())),
  signum: fixed([integer('num')], (value) => HclNumber.of(Math.sign(value))),
};

function parseInteger(text: string, base: number): HclNumber {
  if (base < 2 || base > DIGITS.length) throw new ValueError('base must be a whole number between 2 and 62 inclusive');
  if (text.length > MAX_DIGITS) throw new ValueError(`the number may have ${MAX_DIGITS} digits at most`);
  // Capitals are digits of their own only when the small letters have run out.
  const digits = [...(base > 36 ? text : text.toLowerCase()).replace(/^[+-]/, '')].map((digit) =>
    DIGITS.indexOf(digit),
  );
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new ValueError(`cannot parse "${text}" as a base ${base} integer`);
  }
  const size = digits.reduce((total, digit) => total * BigInt(base) + BigInt(digit), 0n);
  return HclNumber.of(text.startsWith('-') ? -size : size);
}
