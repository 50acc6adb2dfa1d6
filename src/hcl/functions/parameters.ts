import { mismatch, requireNumber, requireString } from '../convert.ts';
import { MAX_STRING_LENGTH } from '../limits.ts';
import { isMapping, isSequence, type Mapping, type Sequence, type Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import type { Parameter } from './define.ts';

const notNull =
  <Input>(read: (value: Value) => Input) =>
  (name: string): Parameter<Input> => ({
    name,
    read(value: Value): Input {
      if (value === null) throw new ValueError('argument must not be null');
      return read(value);
    },
  });

function requireInteger(value: Value): number {
  const exact = requireNumber(value);
  if (!exact.isSmallInteger) throw new ValueError('a whole number is required');
  return exact.toNumber();
}

export function requireSequence(value: Value): Sequence {
  if (!isSequence(value)) throw mismatch('list', value);
  return value;
}

export function requireMapping(value: Value): Mapping {
  if (!isMapping(value)) throw mismatch('map', value);
  return value;
}

export const nullable = (name: string): Parameter<Value> => ({ name, read: (value) => value });
export const anything = notNull((value) => value);
export const string = notNull(requireString);
export const number = notNull(requireNumber);
export const integer = notNull(requireInteger);
export const sequence = notNull(requireSequence);
export const map = notNull(requireMapping);
export const strings = notNull((value) => requireSequence(value).items.map(requireString));

/** A sequence whose items have positions, which those of a set do not. */
export const ordered = notNull((value) => {
  const result = requireSequence(value);
  if (result.kind === 'set') throw mismatch('list or tuple', value);
  return result;
});

/** For a function whose result can dwarf its arguments: call this before building it. */
export function checkLength(length: number): void {
  if (length > MAX_STRING_LENGTH)
    throw new ValueError(`the result would be longer than ${MAX_STRING_LENGTH} characters`);
}
