import chalk, { type ChalkInstance } from 'chalk';
import { sortBy } from '../../base/collections.ts';
import { plural } from '../../base/words.ts';
import { type Diagnostic, formatRange, inFileOrder, lineAt, positionAt, type Range } from '../../hcl/diagnostic.ts';
import { indent, paragraphs, printable, printableLines, widthOf } from '../text/layout.ts';

/** So many problems get their excerpt. The rest get a line each, so that the first stay within reach. */
const MOST_IN_FULL = 50;
const MOST_LISTED = 1000;
/** Of the text of a line, in columns of a terminal. A line that wrapped would part from its underline. */
const WIDEST_EXCERPT = 120;
const NARROWEST_EXCERPT = 30;
/** The indentation, the bar and the dots at both ends. */
const EXCERPT_FRAME = 11;

/** Each problem with its place and its line, underlined, in file order. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], columns = process.stderr.columns): string {
  const all = withoutRepeats(diagnostics);
  // However many warnings there are, they never crowd out an error.
  const ranked = sortBy(inFileOrder(all), ({ severity }) => (severity === 'error' ? 0 : 1));
  const listed = inFileOrder(ranked.slice(MOST_IN_FULL, MOST_LISTED));
  return paragraphs(
    ...inFileOrder(ranked.slice(0, MOST_IN_FULL)).map((diagnostic) => formatInFull(diagnostic, columns)),
    listed.map((each) => [headline(each), printable(each.detail)].filter(Boolean).join('; ')).join('\n'),
    all.length > MOST_LISTED && `... and ${plural(all.length - MOST_LISTED, 'more problem')}.`,
  );
}

/** A mistake in a `dynamic` block is found once for each block that it makes. */
export function withoutRepeats(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ summary, detail, range }: Diagnostic): string =>
    JSON.stringify([summary, detail, range?.file.name, range?.start]);
  return [...new Map(diagnostics.map((diagnostic) => [keyOf(diagnostic), diagnostic])).values()];
}

const colourOf = ({ severity }: Diagnostic): ChalkInstance => (severity === 'error' ? chalk.red : chalk.yellow);

function headline(diagnostic: Diagnostic): string {
  const { severity, summary, range } = diagnostic;
  const place = range ? chalk.bold(`${printable(formatRange(range))}: `) : '';
  return `${place}${colourOf(diagnostic).bold(`${severity}:`)} ${printable(summary)}`;
}

function formatInFull(diagnostic: Diagnostic, columns: number | undefined): string {
  const { detail, range } = diagnostic;
  const body = [range && excerpt(range, colourOf(diagnostic), columns), printableLines(detail)];
  return `${headline(diagnostic)}\n${indent(body.filter(Boolean).join('\n'))}`.trimEnd();
}

function excerpt(range: Range, colour: ChalkInstance, columns: number | undefined): string {
  const { line } = positionAt(range.file, range.start);
  const { text, start } = lineAt(range.file, line);
  const gutter = (label: string): string => chalk.dim(`${label.padStart(String(line).length)} |`);
  const room = columns ? Math.max(columns - EXCERPT_FRAME - String(line).length, NARROWEST_EXCERPT) : WIDEST_EXCERPT;
  const from = Math.min(Math.max(range.start - start, 0), text.length);
  const to = Math.max(range.end - start, from);
  // What precedes the problem gets a third of the room, and whatever the rest of the line does not need.
  const needed = widthOf(fit(text.slice(from), room, 'start').shown);
  const before = fit(text.slice(0, from), Math.max(room - needed, Math.floor(room / 3)), 'end');
  const marked = fit(text.slice(from, to), room - widthOf(before.shown), 'start');
  const after = fit(marked.isCut ? '' : text.slice(to), room - widthOf(before.shown + marked.shown), 'start');
  const lead = (before.isCut ? '...' : '') + before.shown;
  return [
    `${gutter(String(line))} ${lead}${marked.shown}${after.shown}${marked.isCut || after.isCut ? '...' : ''}`.trimEnd(),
    `${gutter('')} ${' '.repeat(widthOf(lead))}${colour('^'.repeat(Math.max(widthOf(marked.shown), 1)))}`,
  ].join('\n');
}

/** As much of one end of a text as fits in `room` columns, in whole characters. */
function fit(text: string, room: number, kept: 'start' | 'end'): { shown: string; isCut: boolean } {
  // A character may take several code units and no column, so look at more than can fit, but not at all of a huge line.
  const reach = 8 * (room + 1);
  const characters = [...visible(kept === 'start' ? text.slice(0, reach) : text.slice(-reach))];
  if (kept === 'end') characters.reverse();
  let width = 0;
  const beyond = characters.findIndex((character) => {
    width += widthOf(character);
    return width > room;
  });
  const shown = beyond < 0 ? characters : characters.slice(0, beyond);
  return { shown: (kept === 'end' ? shown.reverse() : shown).join(''), isCut: beyond >= 0 || text.length > reach };
}

/** A tab gets a fixed width, and what has none, such as a zero-width space, gets a sign. So the underline stays true. */
const visible = (text: string): string => printable(text.replaceAll('\t', '  ')).replace(/[\p{Cf}\p{Zl}\p{Zp}]/gu, '·');
