import { textOf } from '../diagnostic.ts';
import { problem } from '../problems.ts';
import type { Token } from '../token.ts';

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' };

const whatPrecedes = (text: string): string =>
  text.trim() ? 'Its marker takes no quotes.' : 'There is a space before its marker.';
const whatFollows = (text: string): string =>
  `There ${text.trim() ? 'is text' : 'are spaces or tabs'} after its marker.`;

export function checkHeredocOpening(open: Token): void {
  const [, arrows, before = '', marker = '', after = ''] =
    /^(<<-?)([ \t"']*)([\p{ID_Continue}-]+)(.*?)(?:\r?\n)?$/su.exec(textOf(open)) ?? [];
  if (!before && !after) return;
  const cause = before ? whatPrecedes(before) : whatFollows(after);
  const range = { ...open, end: open.start + `${arrows}${before}${marker}${after}`.length };
  throw problem(
    range,
    'Invalid start of heredoc',
    `${cause} Write ${arrows}${marker}, with nothing after it on the line.`,
  );
}

/** A heredoc has no backslash escapes. */
export const heredocText = (token: Token): string => textOf(token).replace(/\$\$\{|%%\{/g, (found) => found.slice(1));

export function quotedText(token: Token): string {
  const text = textOf(token);
  if (!/[\\{]/.test(text)) return text;
  return text.replace(/\$\$\{|%%\{|\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)/gsu, (found, offset: number) => {
    if (!found.startsWith('\\')) return found.slice(1);
    const character = found.length > 3 ? characterOf(found.slice(2)) : ESCAPES[found.slice(1)];
    if (character !== undefined) return character;
    const range = { file: token.file, start: token.start + offset, end: token.start + offset + found.length };
    throw problem(range, 'Invalid escape sequence', whyInvalid(found));
  });
}

function characterOf(hex: string): string | undefined {
  const codePoint = Number.parseInt(hex, 16);
  const isSurrogate = codePoint >= 0xd800 && codePoint <= 0xdfff;
  return isSurrogate || codePoint > 0x10ffff ? undefined : String.fromCodePoint(codePoint);
}

function whyInvalid(sequence: string): string {
  if (sequence.length > 3) return `Cannot encode character U+${sequence.slice(2)} in UTF-8.`;
  if (sequence === '\\') return 'Backslash must be followed by an escape sequence selector character.';
  if (sequence === '\\u') return 'The \\u escape sequence must be followed by four hexadecimal digits.';
  if (sequence === '\\U') return 'The \\U escape sequence must be followed by eight hexadecimal digits.';
  return `The symbol "${sequence.slice(1)}" is not a valid escape sequence selector. Write "\\\\" for a backslash.`;
}
