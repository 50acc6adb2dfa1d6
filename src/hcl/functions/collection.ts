import { compare } from '../../base/collections.ts';
import { convert, distinct, equals, mismatch, requireString, toOneType } from '../convert.ts';
import { HclNumber } from '../number.ts';
import { typeOf, unify } from '../type.ts';
import {
  isMapping,
  isNumber,
  isSequence,
  list,
  type Mapping,
  mapping,
  type Sequence,
  stringList,
  tuple,
  type Value,
} from '../value.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, fixed, lookingUp, variadic } from './define.ts';
import {
  anything,
  integer,
  map,
  nullable,
  number,
  ordered,
  requireMapping,
  sequence,
  string,
  strings,
} from './parameters.ts';

/** Nomad's own limit. */
const MAX_RANGE_LENGTH = 1024;

export const collectionFunctions: FunctionFamily = {
  chunklist: fixed([sequence('list'), integer('size')], chunk),
  coalesce: variadic([], nullable('vals'), (values) => found(toOneType(values).find((value) => value !== null))),
  coalescelist: variadic([], nullable('vals'), (values) =>
    found(
      values
        .map((value) => (value === null ? tuple([]) : ordered('vals').read(value)))
        .find(({ items }) => items.length > 0),
    ),
  ),
  compact: fixed([sequence('list')], ({ items }) =>
    stringList(items.filter((item) => item !== null && item !== '').map(requireString)),
  ),
  concat: variadic([ordered('seqs')], ordered('seqs'), (first, rest) => concat([first, ...rest])),
  contains: fixed([sequence('list'), anything('value')], ({ items }, value) =>
    items.some((item) => equals(item, value)),
  ),
  distinct: fixed([sequence('list')], ({ items }) => list(distinct(toOneType(items)))),
  element: lookingUp(fixed([ordered('list'), integer('index')], element)),
  flatten: fixed([sequence('list')], (value) => tuple(flatten(value))),
  index: lookingUp(fixed([anything('collection'), anything('key')], index)),
  keys: fixed([map('inputMap')], (value) => sequenceFor(value)([...value.entries.keys()])),
  length: lookingUp(fixed([anything('collection')], length)),
  lookup: lookingUp(fixed([map('inputMap'), string('key'), anything('default')], lookup)),
  merge: variadic([], nullable('maps'), (values) =>
    merge(values.filter((value) => value !== null).map(requireMapping)),
  ),
  range: variadic([number('params')], number('params'), range),
  slice: fixed([ordered('list'), integer('start_index'), integer('end_index')], slice),
  sort: fixed([strings('list')], (items) => stringList(items.toSorted(compare))),
  values: fixed([map('mapping')], (value) => sequenceFor(value)([...value.entries.values()])),
  zipmap: fixed([strings('keys'), ordered('values')], zip),
};

const sequenceFor = ({ kind }: Mapping): typeof list => (kind === 'map' ? list : tuple);

const flatten = (value: Value): Value[] => (isSequence(value) ? value.items.flatMap(flatten) : [value]);

function found(value: Value | undefined): Value {
  if (value === undefined) throw new ValueError('no non-null arguments');
  return value;
}

function chunk(source: Sequence, size: number): Value {
  if (size < 0) throw new ValueError('the size argument must be positive');
  const items = toOneType(source.items);
  const step = size || items.length || 1;
  return list(
    Array.from({ length: Math.ceil(items.length / step) }, (_, at) => list(items.slice(at * step, (at + 1) * step))),
  );
}

function concat(sequences: readonly Sequence[]): Value {
  const items = sequences.flatMap((each) => each.items);
  const listType = sequences.every(({ kind }) => kind === 'list') && unify(sequences.map(typeOf));
  return listType ? convert(tuple(items), listType) : tuple(items);
}

function element({ items }: Sequence, position: number): Value {
  if (items.length === 0) throw new ValueError('cannot use element function with an empty list');
  return items.at(position % items.length) ?? null;
}

/** Nomad's `index` is `collection[key]`, and does not search as Terraform's does. */
function index(collection: Value, key: Value): Value {
  let item: Value | undefined;
  if (isMapping(collection) && collection.kind === 'map') item = collection.entries.get(requireString(key));
  else if (!isSequence(collection) || collection.kind === 'set') throw mismatch('list, map or tuple', collection);
  else if (isNumber(key)) item = collection.items[key.toNumber()];
  else throw new ValueError(`key for ${collection.kind} must be number`);
  if (item === undefined) throw new ValueError('invalid index');
  return item;
}

function length(collection: Value): Value {
  if (isSequence(collection)) return HclNumber.of(collection.items.length);
  if (isMapping(collection) && collection.kind === 'map') return HclNumber.of(collection.entries.size);
  const advice = isMapping(collection) ? 'length(keys(...)) counts an object' : 'strlen measures a string';
  throw new ValueError(`collection must be a list, a map or a tuple (${advice})`);
}

function lookup({ kind, entries, element }: Mapping, key: string, fallback: Value): Value {
  const entry = entries.get(key);
  if (entry !== undefined) return entry;
  if (element) return convert(fallback, element);
  const [sample] = entries.values();
  const hasSimpleElements = kind === 'map' && sample !== undefined && !isSequence(sample) && !isMapping(sample);
  return hasSimpleElements ? convert(fallback, typeOf(sample)) : fallback;
}

function merge(maps: readonly Mapping[]): Value {
  const isMap = maps.length > 0 && maps.every(({ kind }) => kind === 'map');
  return mapping(
    isMap ? 'map' : 'object',
    maps.flatMap(({ entries }) => [...entries]),
  );
}

function range(first: HclNumber, [second, third, ...extra]: readonly HclNumber[]): Value {
  if (extra.length > 0) throw new ValueError('must have one, two, or three arguments');
  const [start, end] = second ? [first, second] : [HclNumber.of(0), first];
  const step = third ?? HclNumber.of(end.compare(start) < 0 ? -1 : 1);
  if (step.sign === 0) throw new ValueError('step must not be zero');
  if (end.compare(start) === -step.sign) throw new ValueError('the step leads away from the end');
  const items: Value[] = [];
  for (let at = start; end.compare(at) === step.sign; at = at.plus(step)) {
    if (items.push(at) > MAX_RANGE_LENGTH) throw new ValueError(`more than ${MAX_RANGE_LENGTH} values were generated`);
  }
  return list(items);
}

function slice({ kind, items }: Sequence, start: number, end: number): Value {
  if (start < 0) throw new ValueError('start index must not be less than zero');
  if (end > items.length) throw new ValueError('end index must not be greater than the length of the list');
  if (start > end) throw new ValueError('start index must not be greater than end index');
  return { kind, items: items.slice(start, end) };
}

function zip(keys: readonly string[], { kind, items }: Sequence): Value {
  if (keys.length !== items.length) {
    throw new ValueError(`number of keys (${keys.length}) does not match number of values (${items.length})`);
  }
  return mapping(
    kind === 'list' ? 'map' : 'object',
    keys.map((key, at) => [key, items[at] ?? null]),
  );
}
