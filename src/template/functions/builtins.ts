// Go's own functions, but for its comparisons.

import { bytesOf, sliceBytes } from '../bytes.ts';
import { fail } from '../error.ts';
import { print, printf, show } from '../format/printf.ts';
import { hexOf, isPrintable } from '../format/quote.ts';
import { Dict, describe, isList, isTrue, type List, type Value } from '../value.ts';
import { any, type Context, data, type Functions, fn, int, optional, rest, text } from './define.ts';

const HTML_ESCAPES: Readonly<Record<string, string>> = {
  '"': '&#34;',
  "'": '&#39;',
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '\0': '\ufffd',
};

function lengthOf(value: Value, { budget }: Context): number {
  if (typeof value !== 'string') {
    if (value instanceof Dict) return value.size;
    return isList(value) ? value.length : fail(`${describe(value)} has no length`);
  }
  budget.spendOnText(value.length);
  return bytesOf(value).length;
}

function itemOf(whole: Value, key: Value, context: Context): Value {
  if (whole instanceof Dict) {
    // A map from YAML may have had numbers or bools for keys.
    if (typeof key === 'object') fail(`a map's key cannot be ${describe(key)}`);
    return whole.get(String(key)) ?? whole.traits.zero ?? null;
  }
  if (typeof whole !== 'string' && !isList(whole)) fail(`cannot index ${describe(whole)}`);
  if (typeof key !== 'bigint') fail(`a position must be an integer, but is ${describe(key)}`);
  const length = lengthOf(whole, context);
  if (key < 0n || key >= length) fail(`position ${key} is out of range, as the length is ${length}`);
  return isList(whole) ? (whole[Number(key)] ?? null) : BigInt(bytesOf(whole).readUInt8(Number(key)));
}

export function sliceOf(whole: Value, from: number | undefined, to: number | undefined, context: Context): Value {
  if (typeof whole !== 'string' && !isList(whole)) fail(`cannot slice ${describe(whole)}`);
  const length = lengthOf(whole, context);
  const [start, end] = [from ?? 0, to ?? length];
  if (start < 0 || start > end || end > length) fail(`${start} to ${end} is out of range, as the length is ${length}`);
  if (!isList(whole)) return sliceBytes(whole, start, end);
  context.budget.spend(end - start);
  return whole.slice(start, end);
}

const escaper = (encode: (plain: string) => string): Functions[string] =>
  fn([rest(data)], (values: List, { budget }) => {
    const plain = print(values.map((value) => value ?? '<no value>'));
    budget.spend(plain.length / 4);
    return encode(plain);
  });

function escapeForScript(character: string): string {
  if ('\\\'"'.includes(character)) return `\\${character}`;
  const isSafe = character >= '\x7f' && (character === '\x7f' || isPrintable(character));
  return isSafe ? character : `\\u${hexOf(character, 4).toUpperCase()}`;
}

const escapeForQuery = (plain: string): string =>
  bytesOf(plain)
    .toString('latin1')
    .replace(/[^\w.~-]/g, (byte) => (byte === ' ' ? '+' : `%${hexOf(byte, 2).toUpperCase()}`));

/** The evaluator runs `and` and `or` itself, since they leave operands unevaluated. */
const shortCircuit = fn([], () => fail('this function cannot be called with evaluated arguments'));

export const builtins: Functions = {
  and: shortCircuit,
  or: shortCircuit,
  not: fn([any], (value) => !isTrue(value)),
  // No field or result is ever a function, so there is nothing that it could call.
  call: fn([any, rest(any)], (value) => fail(`cannot call ${describe(value)}`)),
  len: fn([any], (value, context) => BigInt(lengthOf(value, context))),
  index: fn([any, rest(any)], (whole, keys, context) =>
    keys.reduce((value, key) => itemOf(value, key, context), whole),
  ),
  slice: fn([any, optional(int), optional(int), optional(int)], (whole, from, to, _capacity, context) =>
    sliceOf(whole, from, to, context),
  ),
  print: fn([rest(data)], print),
  println: fn([rest(data)], (values) => `${values.map(show).join(' ')}\n`),
  printf: fn([text, rest(data)], (format, values, { budget }) => printf(format, values, budget)),
  html: escaper((plain) => plain.replace(/["'&<>\0]/g, (character) => HTML_ESCAPES[character] ?? character)),
  js: escaper((plain) => plain.replace(/[\\'"<>&=]|[^ -~]/gu, escapeForScript)),
  urlquery: escaper(escapeForQuery),
};
