import { messageOf } from '../base/errors.ts';
import { MAX_NESTING } from './limits.ts';
import { HclNumber } from './number.ts';
import { isMapping, isNumber, isSequence, object, tuple, type Value } from './value.ts';
import { ValueError } from './value-error.ts';

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[\w.+-]+/g;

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

/** `JSON.parse` checks the syntax, but it rounds numbers, so the value is built from the text. */
export function decodeJson(text: string): Value {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new ValueError(`invalid JSON (${messageOf(error)})`);
  }
  const enclosing: Value[][] = [];
  let items: Value[] = [];
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === '[' || token === '{') {
      if (enclosing.push(items) > MAX_NESTING) throw new ValueError(`the JSON is more than ${MAX_NESTING} levels deep`);
      items = [];
    } else if (token === ']' || token === '}') {
      const closed = token === ']' ? tuple(items) : object(inPairs(items));
      items = enclosing.pop() ?? [];
      items.push(closed);
    } else items.push(scalar(token));
  }
  return items[0] ?? null;
}

const inPairs = (items: readonly Value[]): [string, Value][] =>
  Array.from({ length: items.length / 2 }, (_, index) => [String(items[2 * index]), items[2 * index + 1] ?? null]);

function scalar(token: string): Value {
  const parsed: string | number | boolean | null = JSON.parse(token);
  if (typeof parsed !== 'number') return typeof parsed === 'string' ? parsed.normalize() : parsed;
  const number = HclNumber.parse(token);
  if (!number) throw new ValueError('a number is out of range');
  return number;
}
