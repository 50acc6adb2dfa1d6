// The engine writes out every counted repetition, so `(…){1000}` can take seconds and a gigabyte to compile.

import { sumBy } from './collections.ts';

/** Both in characters. */
const LONGEST_PATTERN = 4096;
const LONGEST_WRITTEN_OUT = 50_000;
/** However it is spelt, a class is one step for the engine, and costs what `\pL` does. */
const LENGTH_OF_CLASS = 3;

/** What is never closed runs to the end, so that nothing is read twice. */
const PIECE = new RegExp(
  [
    /(?<nothing>\\Q\\E|\(\?[a-zA-Z-]*\))/,
    /\{(?<least>\d+)(?:,(?<most>\d*))?\}/,
    /\\Q.*?(?:\\E|$)|\\[pPx]\{[^}]*\}?|\\./,
    /\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]?/,
    /./,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gs',
);

/** The length of a pattern if `(ab){2}` were written `(ab)(ab)`. */
function lengthWrittenOut(pattern: string): number {
  const groupStarts: number[] = [];
  let length = 0;
  /** Of what a repetition would repeat. */
  let start = 0;
  for (const { 0: piece, groups: { nothing, least, most } = {} } of pattern.matchAll(PIECE)) {
    if (nothing) continue;
    if (least) length += (length - start) * (Math.max(1, Number(least), Number(most ?? 0)) - 1);
    else {
      if (piece === '(') groupStarts.push(length);
      if (piece === ')') start = groupStarts.pop() ?? 0;
      else if (!'*+?'.includes(piece)) start = length;
      length += piece.startsWith('[') ? LENGTH_OF_CLASS : piece.length;
    }
    if (length > LONGEST_WRITTEN_OUT) break;
  }
  return length;
}

/** Why these regular expressions, taken together, are not to be compiled. */
export function patternsComplaint(patterns: readonly string[]): string | undefined {
  if (patterns.some(({ length }) => length > LONGEST_PATTERN))
    return `the pattern may have ${LONGEST_PATTERN} characters at most`;
  if (sumBy(patterns, lengthWrittenOut) <= LONGEST_WRITTEN_OUT) return undefined;
  const subject = patterns.length === 1 ? 'the pattern' : 'the patterns together';
  return `with each {n} written out, ${subject} may have ${LONGEST_WRITTEN_OUT} characters at most`;
}

const UNBOUNDED_REPETITION = /[*+]|,\}/;

/** Whether a search may look far beyond the match that it settles for, and so must be paid for in full each time. */
export const mayLookAhead = (pattern: string): boolean =>
  UNBOUNDED_REPETITION.test(pattern) && (pattern.match(/[*+?|{]/g)?.length ?? 0) > 1;
