import { compare } from '../base/collections.ts';
import type { HclNumber } from './number.ts';
import { ANY, describeType, type Type, typeOf, unify } from './type.ts';
import {
  asBool,
  asExactNumber,
  asString,
  isMapping,
  isNumber,
  isSequence,
  kindOf,
  list,
  type Mapping,
  mapping,
  object,
  type Sequence,
  tuple,
  type Value,
} from './value.ts';
import { ValueError } from './value-error.ts';

export const mismatch = (wanted: string, value: Value): ValueError =>
  new ValueError(`${wanted} required, but have ${kindOf(value)}`);

export function requireString(value: Value): string {
  const text = asString(value);
  if (text === undefined) throw mismatch('string', value);
  return text;
}

export function requireNumber(value: Value): HclNumber {
  const number = asExactNumber(value);
  if (number) return number;
  throw typeof value === 'string' ? new ValueError('a number is required') : mismatch('number', value);
}

export function requireBool(value: Value): boolean {
  const bool = asBool(value);
  if (bool !== undefined) return bool;
  throw typeof value === 'string' ? new ValueError('a bool is required') : mismatch('bool', value);
}

/** Null converts to every type. Throws `ValueError`. */
export function convert(value: Value, type: Type): Value {
  if (value === null) return null;
  switch (type.kind) {
    case 'any':
      return value;
    case 'string':
      return requireString(value);
    case 'number':
      return requireNumber(value);
    case 'bool':
      return requireBool(value);
    case 'list':
    case 'set': {
      if (!isSequence(value)) throw mismatch(describeType(type), value);
      if (value.items.length === 0) return { kind: type.kind, items: [], element: elementOfEmpty(value, type.element) };
      const items = value.items.map((item, index) => convertPart(`element ${index}`, item, type.element));
      return (type.kind === 'set' ? set : list)(toOneType(items));
    }
    case 'map': {
      if (!isMapping(value)) throw mismatch(describeType(type), value);
      if (value.entries.size === 0)
        return { kind: 'map', entries: value.entries, element: elementOfEmpty(value, type.element) };
      const items = toOneType(
        [...value.entries].map(([key, entry]) => convertPart(`element "${key}"`, entry, type.element)),
      );
      return mapping(
        'map',
        [...value.entries.keys()].map((key, index) => [key, items[index] ?? null]),
      );
    }
    case 'tuple':
      return toTuple(value, type.elements);
    case 'object':
      return toObject(value, type.attributes);
  }
}

const elementOfEmpty = ({ element }: Sequence | Mapping, wanted: Type): Type =>
  (wanted.kind === 'any' && element) || wanted;

function convertPart(place: string, value: Value, type: Type): Value {
  try {
    return convert(value, type);
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(`${place}: ${error.message}`) : error;
  }
}

function toTuple(value: Value, types: readonly Type[]): Value {
  if (!isSequence(value)) throw mismatch('tuple', value);
  if (value.items.length !== types.length) {
    throw new ValueError(`tuple of length ${types.length} required, but have length ${value.items.length}`);
  }
  return tuple(types.map((type, index) => convertPart(`element ${index}`, value.items[index] ?? null, type)));
}

/** Attributes that the type does not name are dropped. */
function toObject(value: Value, types: ReadonlyMap<string, Type>): Value {
  if (!isMapping(value)) throw mismatch('object', value);
  return object(
    [...types].map(([name, type]) => {
      const entry = value.entries.get(name);
      if (entry === undefined) throw new ValueError(`attribute "${name}" is required`);
      return [name, convertPart(`attribute "${name}"`, entry, type)];
    }),
  );
}

export function toOneType(values: readonly Value[]): readonly Value[] {
  const [first = null] = values;
  if (values.every((value) => kindOf(value) === kindOf(first) && !isSequence(value) && !isMapping(value)))
    return values;
  const type = unify(values.map(typeOf));
  if (!type) throw new ValueError('all elements must have the same type');
  return values.map((value) => reshape(value, type));
}

/**
 * `convert` for a type that was unified from the value's own, so that nothing beneath needs unifying again.
 * What has that type already is not made anew, since making a set reads all that is beneath it.
 */
function reshape(value: Value, type: Type): Value {
  if (
    isSequence(value) &&
    value.items.length > 0 &&
    (type.kind === 'list' || type.kind === 'set' || type.kind === 'tuple')
  ) {
    const items = value.items.map((item, index) =>
      reshape(item, type.kind === 'tuple' ? (type.elements[index] ?? ANY) : type.element),
    );
    if (value.kind === type.kind && items.every((item, index) => item === value.items[index])) return value;
    return { list, set, tuple }[type.kind](items);
  }
  if (isMapping(value) && value.entries.size > 0 && (type.kind === 'map' || type.kind === 'object')) {
    const entries = [...value.entries].map(([key, entry]): [string, Value] => [
      key,
      reshape(entry, type.kind === 'object' ? (type.attributes.get(key) ?? ANY) : type.element),
    ]);
    if (value.kind === type.kind && entries.every(([key, entry]) => entry === value.entries.get(key))) return value;
    return mapping(type.kind, entries);
  }
  return convert(value, type);
}

/** A text that two values share exactly when they are equal. */
export function identityOf(value: Value): string {
  if (isSequence(value)) return `${value.kind}[${value.items.map(identityOf).join()}]`;
  if (isMapping(value)) {
    return `${value.kind}{${[...value.entries].map(([key, entry]) => `${JSON.stringify(key)}:${identityOf(entry)}`).join()}}`;
  }
  return isNumber(value) ? value.identity : JSON.stringify(value);
}

/** Equality never converts: `1` is not `"1"`, and a tuple is not a list. */
export const equals = (a: Value, b: Value): boolean =>
  a === b || (typeof a === 'object' && identityOf(a) === identityOf(b));

export const distinct = (items: readonly Value[]): Value[] => [
  ...new Map(items.map((item) => [identityOf(item), item])).values(),
];

export const set = (items: readonly Value[]): Sequence => ({
  kind: 'set',
  items: items.length < 2 ? items : distinct(items).sort(inSetOrder),
});

function inSetOrder(a: Value, b: Value): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (isNumber(a) && isNumber(b)) return a.compare(b);
  return compare(asString(a) ?? identityOf(a), asString(b) ?? identityOf(b));
}
