// What the readers of Go's string literals agree on. Each has its own way with bytes that are not UTF-8.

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
