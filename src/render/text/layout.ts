import { stripVTControlCharacters } from 'node:util';
import chalk from 'chalk';
import { eastAsianWidth } from 'get-east-asian-width';
import { sortedEntries } from '../../base/collections.ts';
import { printable } from '../../base/words.ts';

export { printable };

export type Cell = string | number | boolean;

/** A column of a table. The same definitions serve the commands and the dashboard. */
export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => Cell;
}

const EMPTY = '<none>';

/** As `printable`, but line breaks and tabs stay. */
export const printableLines = (text: string): string => text.replace(/[^\n\t]+/g, printable);

/** Rows in aligned columns, two spaces apart, as Nomad lays them out. Cells may be coloured. */
export function grid(rows: readonly (readonly Cell[])[], separator = '  '): string {
  const cells = rows.map((row) => row.map((cell) => String(cell) || EMPTY));
  const widths: number[] = [];
  for (const row of cells)
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  const pad = (cell: string, at: number): string => cell + ' '.repeat((widths[at] ?? 0) - widthOf(cell));
  return cells
    .map((row) => row.map((cell, at) => (at < row.length - 1 ? pad(cell, at) : cell)).join(separator))
    .join('\n');
}

export const table = <Row>(rows: readonly Row[], columns: readonly Column<Row>[]): string =>
  grid([columns.map(({ title }) => title), ...rows.map((row) => columns.map(({ cell }) => inOneLine(cell(row))))]);

/** A line break in a cell could pass for a row of its own. */
const inOneLine = (cell: Cell): string => String(cell).replace(/[\n\t]+/g, ' ');

/** `Name = value` lines. A field whose value is undefined is left out. */
export const fields = (values: Readonly<Record<string, Cell | undefined>>): string =>
  grid(
    Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
    ' = ',
  );

/** `a=1,b=2`, by name. */
export const formatPairs = (pairs: Readonly<Record<string, string>> | null): string =>
  printable(
    sortedEntries(pairs)
      .map((pair) => pair.join('='))
      .join(','),
  );

export const section = (title: string, body: string): string => `${chalk.bold(title)}\n${body}`;

/** Joins the parts that are there, with an empty line between them. */
export const paragraphs = (...parts: readonly (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join('\n\n');

export const indent = (text: string, spaces = 2): string => text.replace(/^(?=.)/gm, ' '.repeat(spaces));

/** In columns of a terminal. */
export function widthOf(cell: string): number {
  if (/^[ -~]*$/.test(cell)) return cell.length;
  let width = 0;
  for (const character of stripVTControlCharacters(cell).replace(/\p{M}/gu, '')) {
    width += eastAsianWidth(character.codePointAt(0) ?? 0);
  }
  return width;
}

/** Breaks plain text between words. Lines after the first hang by `hanging` columns, and a long word is kept whole. */
export function wrap(text: string, width = 80, hanging = 2): string {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last === undefined) lines.push(word);
    else if (widthOf(last) + 1 + widthOf(word) <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(' '.repeat(hanging) + word);
  }
  return lines.join('\n');
}

/** `a, b and 3 more`. */
export function listOf(names: readonly string[], most: number): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export const orNone = (text: string | undefined): string => printable(text || EMPTY);
