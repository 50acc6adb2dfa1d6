import chalk, { type ChalkInstance } from 'chalk';
import { plural } from '../base/words.ts';
import { type Diagnostic, formatRange, inFileOrder, lineAt, positionAt, type Range } from '../hcl/diagnostic.ts';
import { indent, paragraphs, printable, printableLines, widthOf } from './layout.ts';

/** Past this many, the rest are most likely echoes of the first. */
const MOST_SHOWN = 50;
/** Of a very long line, this many characters are shown on each side of the start of the problem. */
const MOST_CONTEXT = 120;

/** Each problem with its place and its line, underlined, in file order. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[]): string {
  const hidden = diagnostics.length - MOST_SHOWN;
  return paragraphs(
    ...inFileOrder(diagnostics).slice(0, MOST_SHOWN).map(formatOne),
    hidden > 0 && `... and ${plural(hidden, 'more problem')}.`,
  );
}

function formatOne({ severity, summary, detail, range }: Diagnostic): string {
  const [label, colour] = severity === 'error' ? ['error:', chalk.red] : ['warning:', chalk.yellow];
  const place = range ? chalk.bold(`${printable(formatRange(range))}: `) : '';
  const body = [range && excerpt(range, colour), printableLines(detail)].filter(Boolean).join('\n');
  return `${place}${colour.bold(label)} ${printable(summary)}\n${indent(body)}`.trimEnd();
}

function excerpt(range: Range, colour: ChalkInstance): string {
  const { line } = positionAt(range.file, range.start);
  const { text, start } = lineAt(range.file, line);
  const from = Math.min(Math.max(range.start - start, 0), text.length);
  const [first, last] = [Math.max(from - MOST_CONTEXT, 0), Math.min(from + MOST_CONTEXT, text.length)];
  const to = Math.min(Math.max(range.end - start, from), last);
  const before = (first > 0 ? '...' : '') + visible(text.slice(first, from));
  const marked = visible(text.slice(from, to));
  const after = visible(text.slice(to, last)) + (last < text.length ? '...' : '');
  const gutter = (label: string): string => chalk.dim(`${label.padStart(String(line).length)} |`);
  return [
    `${gutter(String(line))} ${before}${marked}${after}`.trimEnd(),
    `${gutter('')} ${' '.repeat(widthOf(before))}${colour('^'.repeat(Math.max(widthOf(marked), 1)))}`,
  ].join('\n');
}

/** A tab gets a fixed width, so that the underline stays beneath what it marks. */
const visible = (text: string): string => printable(text.replaceAll('\t', '  '));
