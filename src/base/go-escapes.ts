// What the readers of Go's string literals agree on. Only templates take bytes that are not UTF-8.

import { isUtf8 } from 'node:buffer';

/** By the letter after the backslash. */
export const CONTROL_ESCAPES: Readonly<Record<string, string>> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
};

/** What a backslash and one character stand for, between two of `quote`. */
export const simpleEscape = (character: string, quote = '"'): string | undefined =>
  character === quote || character === '\\' ? character : CONTROL_ESCAPES[character];

export const isCodePoint = (code: number): boolean => code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);

const BYTE = /\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2})/g;
const FOLLOWING_BYTE = /\\(?:x[89abAB][\da-fA-F]|2[0-7]{2})/;

/** The source of a pattern for one escape. A byte comes with those that continue its character. */
export const ESCAPED = String.raw`${BYTE.source}(?:${FOLLOWING_BYTE.source}){0,3}|\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)`;

/** The character that a match of `ESCAPED` stands for, if any. */
export function unescaped(written: string): string | undefined {
  if (written.length === 2) return simpleEscape(written.charAt(1));
  if (/^\\u/i.test(written)) {
    const codePoint = Number.parseInt(written.slice(2), 16);
    return isCodePoint(codePoint) ? String.fromCodePoint(codePoint) : undefined;
  }
  const bytes = Uint8Array.from(written.match(BYTE) ?? [], (byte) =>
    byte.charAt(1) === 'x' ? Number.parseInt(byte.slice(2), 16) : Number.parseInt(byte.slice(1), 8),
  );
  return isUtf8(bytes) ? Buffer.from(bytes).toString() : undefined;
}
