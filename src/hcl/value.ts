import { compare } from '../base/collections.ts';
import { HclNumber } from './number.ts';
import type { Type } from './type.ts';

/** Strings, bools and null are JavaScript's own. */
export type Value = null | string | boolean | HclNumber | Sequence | Mapping;

/** `[...]` makes a tuple. Lists and sets, whose items have one type, come from conversions and functions. */
export interface Sequence {
  readonly kind: 'tuple' | 'list' | 'set';
  readonly items: readonly Value[];
  /** The type that an empty list or set was given. Any other shows it in its items. */
  readonly element?: Type;
}

/** `{...}` makes an object; a map's values have one type. Entries are in the order of their keys, as HCL has them. */
export interface Mapping {
  readonly kind: 'object' | 'map';
  readonly entries: ReadonlyMap<string, Value>;
  /** The type that an empty map was given. */
  readonly element?: Type;
}

export type Kind = 'null' | 'string' | 'bool' | 'number' | Sequence['kind'] | Mapping['kind'];

export type Json = null | string | boolean | number | Json[] | { [key: string]: Json };

export const tuple = (items: readonly Value[]): Sequence => ({ kind: 'tuple', items });

export const list = (items: readonly Value[]): Sequence => ({ kind: 'list', items });

export const stringList = (items: readonly string[]): Sequence => ({
  kind: 'list',
  items,
  element: { kind: 'string' },
});

/** Of two entries with one key, the later wins. */
export const mapping = (kind: Mapping['kind'], entries: Iterable<readonly [string, Value]>): Mapping => ({
  kind,
  entries: new Map([...entries].sort(([a], [b]) => compare(a, b))),
});

export const object = (entries: Iterable<readonly [string, Value]>): Mapping => mapping('object', entries);

export const isNumber = (value: Value): value is HclNumber => value instanceof HclNumber;

export const isSequence = (value: Value): value is Sequence =>
  typeof value === 'object' && value !== null && 'items' in value;

export const isMapping = (value: Value): value is Mapping =>
  typeof value === 'object' && value !== null && 'entries' in value;

/** The word for a value's type in messages. */
export function kindOf(value: Value): Kind {
  if (value === null) return 'null';
  if (typeof value === 'string') return 'string';
  return typeof value === 'boolean' ? 'bool' : value.kind;
}

/** HCL's automatic conversion: a number or bool becomes its text. Gives nothing for null and collections. */
export function asString(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  return typeof value === 'boolean' || isNumber(value) ? value.toString() : undefined;
}

/** HCL's automatic conversion: a string in decimal notation becomes a number. */
export function asExactNumber(value: Value): HclNumber | undefined {
  if (typeof value === 'string') return HclNumber.parse(value);
  return isNumber(value) ? value : undefined;
}

/** HCL's automatic conversion: "true" and "1", "false" and "0". */
export function asBool(value: Value): boolean | undefined {
  if (value === true || value === 'true' || value === '1') return true;
  return value === false || value === 'false' || value === '0' ? false : undefined;
}

export function toJson(value: Value): Json {
  if (isSequence(value)) return value.items.map(toJson);
  if (isMapping(value)) return Object.fromEntries([...value.entries].map(([key, entry]) => [key, toJson(entry)]));
  return isNumber(value) ? value.toNumber() : value;
}
