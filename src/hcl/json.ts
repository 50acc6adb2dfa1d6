import { messageOf } from '../base/errors.ts';
import { foldJson } from './json-syntax/fold.ts';
import { MAX_NESTING } from './limits.ts';
import { HclNumber } from './number.ts';
import { isMapping, isNumber, isSequence, object, tuple, type Value } from './value.ts';
import { ValueError } from './value-error.ts';

/** As Go writes it: sorted keys, every digit of a number, and escapes for what HTML would notice. */
export function encodeJson(value: Value): string {
  if (isSequence(value)) return `[${value.items.map(encodeJson).join()}]`;
  if (isMapping(value)) return `{${[...value.entries].map((entry) => entry.map(encodeJson).join(':')).join()}}`;
  if (isNumber(value)) return value.toString();
  return JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Keeps every digit of a number. */
export function decodeJson(text: string): Value {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new ValueError(`invalid JSON (${messageOf(error)})`);
  }
  return foldJson<Value>(text, {
    literal: (value) => value,
    number: exactNumber,
    array: (items) => tuple(items),
    object: (members) => object(members.map(([name, value]) => [String(name), value])),
    tooDeep: () => new ValueError(`the JSON is more than ${MAX_NESTING} levels deep`),
  });
}

function exactNumber(digits: string): Value {
  const number = HclNumber.parse(digits);
  if (!number) throw new ValueError('a number is out of range');
  return number;
}
