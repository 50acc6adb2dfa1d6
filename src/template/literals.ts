// Go's spellings of strings and numbers. Each reader gives undefined for what is not one.

import { isCodePoint, simpleEscape } from '../base/go-escapes.ts';
import { bytesOf, textOf } from './bytes.ts';
import { int64 } from './value.ts';

const ESCAPE = /\\(?:([0-3][0-7]{2})|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|(.))/g;

function readEscape([, octal, hex, short, long, letter = '']: RegExpMatchArray, quote: string): string | undefined {
  if (letter) return simpleEscape(letter, quote);
  const code = Number.parseInt(octal ?? hex ?? short ?? long ?? '', octal ? 8 : 16);
  if ((octal || hex) && quote === '"') return textOf(Buffer.of(code));
  return isCodePoint(code) ? String.fromCodePoint(code) : undefined;
}

export function readQuoted(literal: string): string | undefined {
  const [quote = ''] = literal;
  const inside = literal.slice(1, -1);
  if (quote === '`') return inside.replaceAll('\r', '');
  let [text, copiedTo] = ['', 0];
  for (const match of inside.matchAll(ESCAPE)) {
    const character = readEscape(match, quote);
    if (character === undefined) return undefined;
    text += inside.slice(copiedTo, match.index) + character;
    copiedTo = match.index + match[0].length;
  }
  // Bytes that were escaped one by one may make up a character.
  return textOf(bytesOf(text + inside.slice(copiedTo)));
}

export function readCharacter(literal: string): bigint | undefined {
  const [character, extra] = readQuoted(literal) ?? '';
  return character && !extra ? BigInt(character.codePointAt(0) ?? 0) : undefined;
}

/** In any base: `0x1f`, `0o17`, `017`, `0b11`, `1_000`. */
export function readInteger(literal: string): bigint | undefined {
  const [, sign, digits] =
    /^([+-]?)(0x(?:_?[\da-f]){1,64}|0b(?:_?[01]){1,64}|0o(?:_?[0-7]){1,64}|0(?:_?[0-7]){0,64}|[1-9](?:_?\d){0,19})$/i.exec(
      literal,
    ) ?? [];
  if (!digits) return undefined;
  const integer = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  return integer === int64(integer) ? integer : undefined;
}

export function readFloat(literal: string): number | undefined {
  if (/^[+-]?inf(?:inity)?$/i.test(literal)) return literal.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(literal)) return Number.NaN;
  const [, sign, whole, fraction = '', power] =
    /^([+-]?)0x([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(literal) ?? [];
  if (power) return Number(`${sign}1`) * Number(`0x0${whole}${fraction}`) * 2 ** (Number(power) - 4 * fraction.length);
  const isDecimal = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i.test(literal);
  return isDecimal && Number.isFinite(Number(literal)) ? Number(literal) : undefined;
}

/** As in Go, a constant is a float if it is written like one. */
export const readNumber = (literal: string): bigint | number | undefined =>
  readInteger(literal) ?? (/[.eEpP]/.test(literal) ? readFloat(literal.replaceAll('_', '')) : undefined);
