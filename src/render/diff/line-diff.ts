import { structuredPatch } from 'diff';

export interface Hunk {
  /** Where it starts in the new text, from 1. */
  readonly line: number;
  /** Each begins with `+`, `-` or a space. */
  readonly lines: readonly string[];
}

export type DiffLines = (before: string, after: string) => Hunk[];

/** For all the values of one job together. The time is quadratic in the number of lines that differ. */
const BUDGET_MS = 1000;

/** Compares texts by line, until its time is used up. From then on a text is shown as wholly replaced. */
export function lineDiffer(context: number, budgetMs = BUDGET_MS): DiffLines {
  const deadline = Date.now() + budgetMs;
  return (before, after) => {
    const timeout = deadline - Date.now();
    const patch = timeout > 0 && structuredPatch('', '', before, after, '', '', { context, timeout });
    if (!patch) return [{ line: 1, lines: [...marked('-', before), ...marked('+', after)] }];
    return patch.hunks.map(({ newStart, lines }) => ({ line: newStart, lines: lines.filter(isText) }));
  };
}

const isText = (line: string): boolean => !line.startsWith('\\');

const marked = (sign: string, text: string): string[] =>
  text.split(/(?<=\n)/).map((line) => sign + line.replace(/\n$/, ''));
