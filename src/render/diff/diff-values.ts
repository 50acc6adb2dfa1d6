// How a diff shows one field's value: on the field's line, or as lines beneath it.

import chalk from 'chalk';
import { formatDuration } from '../../base/time.ts';
import type { FieldDiff } from '../../jobspec/diff/types.ts';
import type { ValueField } from '../../jobspec/fields.ts';
import { duration } from '../../jobspec/kinds.ts';
import type { DiffLines, Hunk } from './line-diff.ts';

const hasLines = (text: string): boolean => /\n./s.test(text);

export const isMultiLine = ({ Old, New }: FieldDiff): boolean => hasLines(Old) || hasLines(New);

export function inlineValue({ Type, Old, New }: FieldDiff, field: ValueField | undefined): string {
  const show = (text: string): string =>
    quote(field?.kind === duration && /^-?\d+$/.test(text) ? formatDuration(Number(text)) : text);
  return Type === 'Edited' ? `${show(Old)} => ${show(New)}` : show(Type === 'Deleted' ? Old : New);
}

/** Without `diffLines`, or if only one side has the value, all of it is shown. */
export function valueLines({ Type, Old, New }: FieldDiff, diffLines: DiffLines | undefined): string[] {
  if (Type !== 'Edited' || !diffLines) {
    const sign = Type === 'None' ? ' ' : Type === 'Deleted' ? '-' : '+';
    const text = Type === 'Deleted' ? Old : New;
    return text
      .replace(/\n$/, '')
      .split('\n')
      .map((line) => formatLine(sign + line));
  }
  const ending = `# The last line ${New.endsWith('\n') ? 'gains' : 'loses'} its line break.`;
  return [
    ...diffLines(Old, New).flatMap(hunkLines),
    ...(Old.endsWith('\n') === New.endsWith('\n') ? [] : [chalk.dim(ending)]),
  ];
}

const hunkLines = ({ line, lines }: Hunk): string[] => [
  ...(line > 1 ? [chalk.cyan(`@@ line ${line} @@`)] : []),
  ...lines.map(formatLine),
];

function formatLine(line: string): string {
  const [sign, text] = [line.charAt(0), line.slice(1).replace(/[^\P{Cc}\t]/gu, escapeControl)];
  if (sign === ' ') return chalk.dim(`  ${text}`.trimEnd());
  // Blanks at the end may be all that changed.
  const shown = text.trimEnd().padEnd(text.length, '·');
  return (sign === '+' ? chalk.green : chalk.red)(`${sign} ${shown}`.trimEnd());
}

/** JSON leaves the upper control characters as they are, and a terminal obeys some of them. */
export const quote = (text: string): string => JSON.stringify(text).replace(/\p{Cc}/gu, escapeControl);

const escapeControl = (control: string): string =>
  control === '\r' ? '\\r' : `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`;
