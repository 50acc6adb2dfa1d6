import { remember } from '../base/collections.ts';

export interface SourceFile {
  readonly name: string;
  readonly text: string;
}

/** A stretch of a file, as offsets into its text. `end` is exclusive. */
export interface Range {
  readonly file: SourceFile;
  readonly start: number;
  readonly end: number;
}

/** Both count from 1. A column is a character as a reader sees it, so an accent or an emoji's parts add none. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  /** A few words, without a full stop. */
  readonly summary: string;
  /** Whole sentences. */
  readonly detail: string;
  readonly range?: Range;
}

export const errorAt = (range: Range | undefined, summary: string, detail: string): Diagnostic =>
  range ? { severity: 'error', summary, detail, range } : { severity: 'error', summary, detail };

export const hasErrors = (diagnostics: readonly Diagnostic[]): boolean =>
  diagnostics.some((diagnostic) => diagnostic.severity === 'error');

/** From the start of one range to the end of another. */
export const span = (first: Range, last: Range): Range => ({ file: first.file, start: first.start, end: last.end });

export const textOf = ({ file, start, end }: Range): string => file.text.slice(start, end);

const lineStartsByFile = new WeakMap<SourceFile, number[]>();

const lineStarts = (file: SourceFile): number[] =>
  remember(lineStartsByFile, file, () => {
    const starts: number[] = [file.text.startsWith('\uFEFF') ? 1 : 0];
    for (let at = file.text.indexOf('\n'); at >= 0; at = file.text.indexOf('\n', at + 1)) starts.push(at + 1);
    return starts;
  });

const widthlessByFile = new WeakMap<SourceFile, number[]>();

/** The offsets that add no column. Counting anew for each problem would be slow on a file of one long line. */
const widthlessOffsets = (file: SourceFile): number[] =>
  remember(widthlessByFile, file, () => {
    const offsets: number[] = [];
    for (const { 0: found, 1: pair, index } of file.text.matchAll(
      /\u200D.|\p{M}|\p{Emoji_Modifier}|([\u{10000}-\u{10FFFF}])/gu,
    ))
      for (let at = pair ? 1 : 0; at < found.length; at++) offsets.push(index + at);
    return offsets;
  });

function countBelow(sorted: readonly number[], bound: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? 0) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function positionAt(file: SourceFile, offset: number): Position {
  const [starts, widthless] = [lineStarts(file), widthlessOffsets(file)];
  const line = Math.max(1, countBelow(starts, offset + 1));
  const start = Math.min(offset, starts[line - 1] ?? 0);
  return { line, column: offset - start - (countBelow(widthless, offset) - countBelow(widthless, start)) + 1 };
}

/** One line of a file, without its ending, and the offset at which it starts. */
export function lineAt(file: SourceFile, line: number): { readonly text: string; readonly start: number } {
  const starts = lineStarts(file);
  const start = starts[line - 1] ?? file.text.length;
  return { text: file.text.slice(start, starts[line]).replace(/\r?\n$/, ''), start };
}

/** As HCL writes it: `web.hcl:3,5-12`, or `web.hcl:3,5-4,2` across lines. */
export function formatRange({ file, start, end }: Range): string {
  const [from, to] = [positionAt(file, start), positionAt(file, end)];
  return `${file.name}:${from.line},${from.column}-${from.line === to.line ? '' : `${to.line},`}${to.column}`;
}

/** As HCL writes it, on one line. */
export const formatDiagnostic = ({ summary, detail, range }: Diagnostic): string =>
  `${range ? `${formatRange(range)}: ` : ''}${summary}; ${detail}`;

/** Problems with no place come first, then each file's from top to bottom. */
export function inFileOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const files = [...new Set([undefined, ...diagnostics.map(({ range }) => range?.file)])];
  return diagnostics.toSorted(
    (a, b) =>
      files.indexOf(a.range?.file) - files.indexOf(b.range?.file) || (a.range?.start ?? 0) - (b.range?.start ?? 0),
  );
}
