import chalk from 'chalk';
import { plainLine } from '../../render/allocations/job-logs.ts';
import { widthOf } from '../../render/text/layout.ts';

const TAB_STOP = 8;
const CHARACTER = /\P{M}\p{M}*|\p{M}+/uy;

/** A part of a line, by index. */
export type Span = readonly [start: number, end: number];

/** Plain text in which every character has a known width. */
export function shownText(raw: string): string {
  const [first = '', ...others] = plainLine(raw).split('\t');
  let column = others.length > 0 ? widthOf(first) : 0;
  return others.reduce((text, part) => {
    const gap = TAB_STOP - (column % TAB_STOP);
    column += gap + widthOf(part);
    return text + ' '.repeat(gap) + part;
  }, first);
}

/** How far the text from `start` on fits in so many columns. */
function reach(text: string, start: number, columns: number): number {
  if (/^[ -~]*$/.test(text.slice(start, start + columns + 1))) return Math.min(start + columns, text.length);
  let [end, used] = [start, 0];
  CHARACTER.lastIndex = start;
  for (let found = CHARACTER.exec(text); found; found = CHARACTER.exec(text)) {
    used += widthOf(found[0]);
    if (used > columns) break;
    end += found[0].length;
  }
  return end;
}

/** The rows of a wrapped line. Each is filled, as a terminal would fill it. */
export function wrappedSpans(text: string, columns: number): Span[] {
  const spans: Span[] = [];
  let start = 0;
  do {
    const end = Math.max(reach(text, start, columns), Math.min(start + 1, text.length));
    spans.push([start, end]);
    start = end;
  } while (start < text.length);
  return spans;
}

/** What shows of a line that is scrolled sideways. */
export function shiftedSpan(text: string, left: number, columns: number): Span {
  const start = reach(text, 0, left);
  return [start, reach(text, start, columns)];
}

/** Matches are sought in the whole line, so one that runs over the edge of a row is marked too. */
export function markedPart(text: string, [start, end]: Span, pattern: RegExp | undefined): string {
  let [marked, at] = ['', start];
  for (const { 0: match, index } of pattern ? text.matchAll(pattern) : []) {
    if (index >= end) break;
    const [from, to] = [Math.max(index, start), Math.min(index + match.length, end)];
    if (from >= to) continue;
    marked += text.slice(at, from) + chalk.inverse(text.slice(from, to));
    at = to;
  }
  return marked + text.slice(at, end);
}
