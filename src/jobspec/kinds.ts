import { isObject } from '../base/collections.ts';
import { type Nanos, parseDuration } from '../base/time.ts';
import type { Path } from './problem.ts';

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json;
}

/** Where a value is being read, and by which rules. */
export interface Reading {
  readonly path: Path;
  /** HCL converts between strings, numbers and bools, and writes a duration as `"5s"`. The API does neither. */
  readonly syntax: 'hcl' | 'json';
  /** The complaint follows the value's name, as in `must be a list`. `misfit` is the value, if its type is wrong. */
  report(path: Path, complaint: string, misfit?: unknown): void;
}

/** A type of value. */
export interface Kind<Value> {
  readonly form: 'scalar' | 'list' | 'map' | 'freeform';
  /** What stands for "nothing". */
  readonly zero: Value;
  /** Reports what does not fit and carries on, so that one reading finds every problem. */
  read(value: unknown, reading: Reading): Value;
}

/** Whether a value says nothing: null, zero, false, or an empty string, list or map. */
export const isEmpty = (value: unknown): boolean =>
  typeof value === 'object' && value !== null ? Object.keys(value).length === 0 : !value;

export const inside = <Of extends Reading>(reading: Of, step: string | number): Of => ({
  ...reading,
  path: [...reading.path, step],
});

const LONGEST_QUOTE = 40;

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (isObject(value)) return 'an object';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}...` : value);
}

export function mismatch(reading: Reading, expected: string, value: unknown): null {
  reading.report(reading.path, `must be ${expected}, not ${describe(value)}`, value);
  return null;
}

function scalar<Value>(
  expected: string,
  zero: Value,
  fits: (value: unknown) => boolean,
  convert: (value: unknown) => unknown,
): Kind<Value> {
  return {
    form: 'scalar',
    zero,
    read(value, reading) {
      const converted = reading.syntax === 'hcl' ? convert(value) : value;
      return fits(converted) ? (converted as Value) : (mismatch(reading, expected, value) ?? zero);
    },
  };
}

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const toNumber = (value: unknown): unknown =>
  typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value;

export const text: Kind<string> = scalar(
  'a string',
  '',
  (value) => typeof value === 'string',
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
);

/** A string that is one of a few words in a valid job. Validation sees to that; reading does not. */
export const word = <Word extends string>(): Kind<Word> => text as Kind<Word>;

export const bool: Kind<boolean> = scalar(
  'true or false',
  false,
  (value) => typeof value === 'boolean',
  (value) => (value === 'true' || value === '1' ? true : value === 'false' || value === '0' ? false : value),
);

const isInteger = (value: unknown): value is number => Number.isInteger(value) && Math.abs(value as number) <= 2 ** 63;

export const integer: Kind<number> = scalar('a whole number', 0, isInteger, toNumber);

export const integerIn = (min: number, max: number): Kind<number> =>
  scalar(`a whole number from ${min} to ${max}`, 0, (n) => isInteger(n) && n >= min && n <= max, toNumber);

export const natural: Kind<number> = scalar('a whole number from 0 up', 0, (n) => isInteger(n) && n >= 0, toNumber);

export const duration: Kind<Nanos> = {
  form: 'scalar',
  zero: 0,
  read(value, reading) {
    if (isInteger(value)) return value;
    if (reading.syntax === 'json') return mismatch(reading, 'a whole number of nanoseconds', value) ?? 0;
    const parsed = typeof value === 'string' ? parseDuration(value) : undefined;
    return parsed ?? mismatch(reading, 'a duration such as "30s" or "1h15m"', value) ?? 0;
  },
};

export const listOf = <Item>(item: Kind<Item>): Kind<readonly Item[] | null> => ({
  form: 'list',
  zero: null,
  read: (value, reading) =>
    Array.isArray(value)
      ? value.map((each, index) => item.read(each, inside(reading, index)))
      : mismatch(reading, 'a list', value),
});

export const mapOf = <Item>(item: Kind<Item>): Kind<Readonly<Record<string, Item>> | null> => ({
  form: 'map',
  zero: null,
  read: (value, reading) =>
    isObject(value)
      ? Object.fromEntries(
          Object.entries(value).map(([key, each]) => [
            key,
            each === null && reading.syntax === 'json' ? item.zero : item.read(each, inside(reading, key)),
          ]),
        )
      : mismatch(reading, 'a map', value),
});

export const textList = listOf(text);
export const textMap = mapOf(text);

/** Far beyond any real configuration, and far short of what would overflow the stack of whoever walks it. */
const DEEPEST_FREEFORM = 100;

const isShallow = (value: unknown, depthLeft: number): boolean =>
  typeof value !== 'object' ||
  value === null ||
  (depthLeft > 0 && Object.values(value).every((each) => isShallow(each, depthLeft - 1)));

/** Settings whose meaning is someone else's business, such as a driver's `config`. */
export const freeform: Kind<JsonObject | null> = {
  form: 'freeform',
  zero: null,
  read(value, reading) {
    if (!isObject(value)) return mismatch(reading, 'an object', value);
    if (isShallow(value, DEEPEST_FREEFORM)) return value as JsonObject;
    reading.report(reading.path, `is nested more than ${DEEPEST_FREEFORM} levels deep`);
    return null;
  },
};
