import { sumBy } from '../../base/collections.ts';
import { type Diagnostic, errorAt, hasErrors, inFileOrder, type SourceFile, textOf } from '../diagnostic.ts';
import { charactersOf } from '../functions/characters.ts';
import { withHints } from '../hints.ts';
import { tokenize } from '../lexer.ts';
import { MAX_FILE_LENGTH } from '../limits.ts';
import { parseFile } from '../parser/parse.ts';
import type { Token } from '../token.ts';
import { bracketChange, isSpaced } from './spacing.ts';

const INDENT = '  ';

export interface Formatted {
  /** Undefined if the file does not parse. */
  readonly text: string | undefined;
  readonly diagnostics: readonly Diagnostic[];
}

/** A line in up to three columns. A heredoc, like any token, belongs to the line on which it starts. */
interface Line {
  /** What has been laid out so far. */
  text: string;
  /** From the equals sign on, if the value ends on this line. */
  readonly assignment: string;
  readonly comment: string;
  readonly ending: string;
}

/** Lays a file out as `nomad fmt` does. Only the spaces between tokens change, and a byte order mark is dropped. */
export function formatFile(file: SourceFile): Formatted {
  const { diagnostics } = parseFile(file);
  if (hasErrors(diagnostics)) return { text: undefined, diagnostics: withHints(file, inFileOrder(diagnostics)) };
  const lines = linesOf(tokenize(file));
  if (fits(lines) && appendAligned(lines, 'assignment') && appendAligned(lines, 'comment') && fits(lines)) {
    return { text: lines.map(({ text, ending }) => text + ending).join(''), diagnostics };
  }
  const detail = `Laid out, ${file.name} would have more than ${MAX_FILE_LENGTH} characters, and could not be read.`;
  return { text: undefined, diagnostics: [errorAt(undefined, 'Expansion too large', detail)] };
}

const fits = (lines: readonly Line[]): boolean =>
  sumBy(lines, ({ text, ending }) => text.length + ending.length) <= MAX_FILE_LENGTH;

function linesOf(tokens: readonly Token[]): Line[] {
  const lines: Line[] = [];
  const openBrackets: number[] = [];
  let start = 0;
  for (const [index, ending] of tokens.entries()) {
    if (ending.type !== 'newline' && ending.type !== 'end') continue;
    const code = tokens.slice(start, index);
    const last = code.at(-1);
    const endsInComment = last?.type === 'comment' && (ending.type === 'end' || !textOf(last).startsWith('/*'));
    const comment = endsInComment && code.length > 1 ? code.pop() : undefined;
    const equals = code.findIndex(({ type }, at) => at > 0 && type === '=');
    const assignment = equals > 0 && netBrackets(code.slice(equals)) === 0 ? code.splice(equals) : [];
    const heredoc = code.findIndex(({ type }) => type === 'open-heredoc');
    const level = indentLevel(openBrackets, netBrackets(heredoc < 0 ? code : code.slice(0, heredoc)));
    lines.push({
      text: last ? INDENT.repeat(level) + joined(code) : '',
      assignment: joined(assignment),
      comment: comment ? textOf(comment) : '',
      ending: ending.type === 'end' ? blanksBetween(tokens[index - 1], ending) : textOf(ending),
    });
    start = index + 1;
  }
  return lines;
}

/** Blanks at the very end of a file stay, as spaces. */
const blanksBetween = (last: Token | undefined, { file, start }: Token): string =>
  ' '.repeat(file.text.slice(last?.end, start).replace('\uFEFF', '').length);

function joined(tokens: readonly Token[]): string {
  let text = '';
  for (const [index, token] of tokens.entries()) {
    const left = tokens[index - 1];
    text += left && isSpaced(tokens[index - 2], left, token) ? ` ${textOf(token)}` : textOf(token);
  }
  return text;
}

const netBrackets = (tokens: readonly Token[]): number => tokens.reduce((net, token) => net + bracketChange(token), 0);

/** Each line that leaves brackets open, however many, adds one level. `open` holds those counts, and is updated. */
function indentLevel(open: number[], net: number): number {
  if (net > 0) return open.push(net) - 1;
  let closing = -net;
  while (closing > 0 && open.length > 0) {
    closing -= open.pop() ?? 0;
    if (closing < 0) open.push(-closing);
  }
  return open.length;
}

/** Starts a column at one place in each run of lines that have it. False if that takes too many spaces. */
function appendAligned(lines: readonly Line[], column: 'assignment' | 'comment'): boolean {
  let spacesLeft = MAX_FILE_LENGTH;
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (lines[end]?.[column]) end++;
    const run = lines.slice(start, end).map((line) => ({ line, width: charactersOf(line.text).length }));
    const widest = run.reduce((most, { width }) => Math.max(most, width), 0);
    for (const { line, width } of run) {
      spacesLeft -= widest - width;
      if (spacesLeft < 0) return false;
      line.text += ' '.repeat(widest - width + 1) + line[column];
    }
  }
  return true;
}
