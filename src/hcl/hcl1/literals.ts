import { ESCAPED, unescaped } from '../../base/go-escapes.ts';
import { textOf } from '../diagnostic.ts';
import { HclNumber } from '../number.ts';
import { problem } from '../problems.ts';
import { endOfSequence, type Token } from './scanner.ts';

const SPECIAL = new RegExp(String.raw`\$\{|${ESCAPED}`, 'gs');

/** Escapes are Go's, and a `${...}` is kept exactly as written. */
export function stringOf(token: Token): string {
  const text = textOf(token).slice(1, -1).replaceAll('\r\n', '\n');
  let result = '';
  let at = 0;
  SPECIAL.lastIndex = 0;
  for (let found = SPECIAL.exec(text); found; found = SPECIAL.exec(text)) {
    const [written] = found;
    if (written === '${') {
      SPECIAL.lastIndex = endOfSequence(text, found.index);
      continue;
    }
    const meant = unescaped(written);
    if (meant === undefined) {
      throw problem(
        token,
        'Invalid escape sequence',
        `"${written}" stands for no character. Write "\\\\" for a backslash.`,
      );
    }
    result += text.slice(at, found.index) + meant;
    at = SPECIAL.lastIndex;
  }
  return result + text.slice(at);
}

/** `<<-` removes the closing marker's indent, and only if every line has it. */
export function heredocOf(token: Token): string {
  const [opening = '', ...lines] = textOf(token).split(/\r?\n/);
  const closing = lines.pop() ?? '';
  const indent = closing.slice(0, closing.length - closing.trimStart().length);
  const unindents = opening.startsWith('<<-') && lines.every((line) => line.startsWith(indent));
  return lines.map((line) => `${unindents ? line.slice(indent.length) : line}\n`).join('');
}

/** A whole number may be hexadecimal, and with a leading zero it is octal. */
export function numberOf(token: Token): HclNumber {
  const text = textOf(token);
  const digits = text.replace(/^-/, '');
  const isInOtherBase = /^0(?:[xX]|\d+$)/.test(digits);
  const size = isInOtherBase ? Number(digits.replace(/^0(?=\d)/, '0o')) : undefined;
  const value = HclNumber.parse(
    size === undefined ? text : Number.isSafeInteger(size) ? text.replace(digits, String(size)) : '',
  );
  if (value) return value;
  throw problem(token, 'Invalid number literal', 'This number is too large, or has a leading zero and is not octal.');
}
