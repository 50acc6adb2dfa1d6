import { stripVTControlCharacters } from 'node:util';
import chalk from 'chalk';
import { widthOf } from '../render/text/layout.ts';
import { forTerminal } from '../render/text/terminal.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a style is an escape sequence.
const STYLE_OR_CHARACTER = /(\x1b\[[\d;]*m)|\P{M}\p{M}*|\p{M}+/gu;

export const plain = stripVTControlCharacters;

export const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

export const padded = (text: string, width: number): string => text + ' '.repeat(Math.max(0, width - widthOf(text)));

export const dotted = (...parts: readonly (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(chalk.dim(' · '));

/** What lies between two columns of the screen. Every style is kept, so each is still opened and closed. */
export function sliced(text: string, from: number, to: number): string {
  let column = 0;
  return text.replace(STYLE_OR_CHARACTER, (part, style) => {
    if (style) return part;
    const start = column;
    if (column <= to) column += widthOf(part);
    return start >= from && column <= to ? part : '';
  });
}

/** Cuts off the end. */
export const cut = (text: string, width: number): string =>
  widthOf(text) <= width ? text : `${sliced(text, 0, width - 1)}…`;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a style is an escape sequence.
const YELLOW = /\x1b\[[39]3m/g;
const MAGENTA = '\x1b[35m';

/**
 * All text passes here on its way to the screen, and no control sequence but our own styles gets through.
 * Yellow, in which commands warn, cannot be read on most light terminals.
 */
export const fitted = (line: string, width: number): string =>
  cut(
    forTerminal(line)
      .replace(/[\n\t]/g, ' ')
      .replace(YELLOW, MAGENTA),
    width,
  );

/** Cuts out the middle, since names differ most at their ends. */
export function shortened(text: string, width: number): string {
  const whole = widthOf(text);
  if (whole <= width) return text;
  const tail = sliced(text, whole - Math.floor((width - 1) / 3), whole);
  return `${sliced(text, 0, width - 1 - widthOf(tail))}…${tail}`;
}

/** One line as several, broken after a space if there is one in the later half. */
export function folded(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const lines: string[] = [];
  let [start, column, afterSpace] = [0, 0, 0];
  for (const [character] of plain(text).matchAll(STYLE_OR_CHARACTER)) {
    const next = column + widthOf(character);
    if (next - start > width && column > start) {
      const end = afterSpace - start > width / 2 ? afterSpace : column;
      lines.push(sliced(text, start, end));
      start = end;
    }
    column = next;
    if (character === ' ') afterSpace = column;
  }
  return [...lines, sliced(text, start, column)];
}

/** As `folded`, but what runs over goes on below a table's last column, or else below the line's indentation. */
export function hung(text: string, width: number): string[] {
  if (widthOf(text) <= width) return [text];
  const [lead = ''] = /^.*(?: {2}| = )(?=\S)/.exec(plain(sliced(text, 0, width * 0.6))) ?? [];
  const hanging = widthOf(lead);
  return folded(sliced(text, hanging, Infinity), width - hanging).map(
    (line, at) => (at === 0 ? sliced(text, 0, hanging) : ' '.repeat(hanging)) + line,
  );
}
