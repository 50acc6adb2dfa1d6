import { compareText } from './bytes.ts';
import type { Functions } from './functions/define.ts';

/** A `bigint` is any of Go's integers, a `number` is a float64, and `null` is nil or no value at all. */
export type Value = null | boolean | bigint | number | string | List | Dict | Struct;

export type List = readonly Value[];

export const isList = (value: Value): value is List => Array.isArray(value);

interface DictTraits {
  readonly type?: string;
  /** What a missing key gives. */
  readonly zero?: Value;
  readonly methods?: Functions;
}

/** One of Go's maps. As there, functions may change it in place. */
export class Dict extends Map<string, Value> {
  readonly traits: DictTraits;

  constructor(entries: Iterable<readonly [string, Value]> = [], traits: DictTraits = {}) {
    super(entries);
    this.traits = traits;
  }

  sorted(): [string, Value][] {
    return [...this].sort(([a], [b]) => compareText(a, b));
  }
}

export const dictOfStrings = (entries: Iterable<readonly [string, string]>): Dict =>
  new Dict(entries, { type: 'map[string]string', zero: '' });

interface StructTraits {
  readonly methods?: Functions;
  /** What its `String` method gives, and so how it prints. */
  readonly text?: string;
  /** What stands for it in JSON, if not its fields. */
  readonly json?: Value;
  /** The field that someone who uses it as a string is likely to have meant. */
  readonly textField?: string;
}

export class Struct {
  readonly type: string;
  readonly fields: ReadonlyMap<string, Value>;
  readonly traits: StructTraits;

  constructor(type: string, fields: Readonly<Record<string, Value>>, traits: StructTraits = {}) {
    this.type = type;
    this.fields = new Map(Object.entries(fields));
    this.traits = traits;
  }
}

export function isTrue(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  if (value instanceof Dict) return value.size > 0;
  return typeof value === 'number' ? value !== 0 : Boolean(value);
}

/** Go's name for the type, as `%T` prints it. */
export function typeOf(value: Value): string {
  if (value === null) return '<nil>';
  if (isList(value))
    return value.length > 0 && value.every((item) => typeof item === 'string') ? '[]string' : '[]interface {}';
  if (value instanceof Dict) return value.traits.type ?? 'map[string]interface {}';
  if (value instanceof Struct) return value.type;
  if (typeof value === 'bigint') return 'int';
  return typeof value === 'number' ? 'float64' : typeof value === 'boolean' ? 'bool' : 'string';
}

/** For messages, which end up in task events. A value may be a secret, so they tell only its kind. */
export function describe(value: Value): string {
  if (value === null) return 'no value';
  if (isList(value)) return 'a list';
  if (value instanceof Dict) return 'a map';
  if (value instanceof Struct) {
    const { textField } = value.traits;
    return `a ${value.type.replace('*', '')}${textField ? ` (add .${textField} for its text)` : ''}`;
  }
  if (typeof value === 'bigint') return 'an integer';
  return typeof value === 'number' ? 'a float' : typeof value === 'boolean' ? 'a bool' : 'a string';
}

export function isDeepEqual(a: Value, b: Value): boolean {
  if (isList(a) && isList(b)) return a.length === b.length && a.every((item, at) => isDeepEqual(item, b[at] ?? null));
  if (a instanceof Dict && b instanceof Dict) return isDeepEqual(a.sorted(), b.sorted());
  if (a instanceof Struct && b instanceof Struct) return a.type === b.type && isDeepEqual([...a.fields], [...b.fields]);
  return a === b;
}

/** Integers wrap around at 64 bits. */
export const int64 = (integer: bigint): bigint => BigInt.asIntN(64, integer);

/** From what a JSON or YAML reader gives. */
export function fromData(data: unknown): Value {
  if (data === null || data === undefined) return null;
  if (Array.isArray(data)) return data.map(fromData);
  if (typeof data !== 'object') return data as Value;
  const entries = data instanceof Map ? [...data] : Object.entries(data);
  return new Dict(entries.map(([key, value]) => [String(key), fromData(value)]));
}
