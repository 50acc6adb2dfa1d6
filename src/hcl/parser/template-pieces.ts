import { didYouMean } from '../../base/words.ts';
import { type Range, textOf } from '../diagnostic.ts';
import { attempt, HclError, problem } from '../problems.ts';
import type { Expression, Loop } from '../syntax.ts';
import type { Token } from '../token.ts';
import { parseLoop } from './collection.ts';
import type { Cursor } from './cursor.ts';
import { parseExpression } from './expression.ts';
import { curlyQuoteAtEndOf } from './invalid-token.ts';
import { checkHeredocOpening, heredocText, quotedText } from './text.ts';

type Sequence =
  | { readonly kind: 'interpolation'; readonly expression: Expression }
  | { readonly kind: 'if'; readonly condition: Expression }
  | { readonly kind: 'for'; readonly loop: Loop }
  | { readonly kind: 'else' | 'endif' | 'endfor' };

interface Text {
  readonly kind: 'text';
  text: string;
}

/** A template as a flat list, in which whitespace is settled before directives are paired up. */
export type Piece = (Text | Sequence) & { readonly range: Range };

export function parsePieces(cursor: Cursor): Piece[] {
  const open = cursor.next();
  const isQuoted = open.type === 'open-quote';
  if (open.type === 'open-heredoc') checkHeredocOpening(open);
  const pieces: Piece[] = [];
  let stripsNext = false;
  const closer = isQuoted ? 'close-quote' : open.type === 'open-heredoc' ? 'close-heredoc' : 'end';
  while (!cursor.take(closer)) {
    if (cursor.sees('end') || cursor.sees('missing-quote')) throw unterminated(cursor, open);
    const token = cursor.next();
    if (token.type === 'text') {
      const text = isQuoted ? quotedText(token) : heredocText(token);
      pieces.push({ kind: 'text', text: stripsNext ? text.trimStart() : text, range: token });
      stripsNext = false;
      continue;
    }
    const previous = pieces.at(-1);
    if (textOf(token).endsWith('~') && previous?.kind === 'text') previous.text = previous.text.trimEnd();
    const sequence = token.type === 'open-directive' ? parseDirective(cursor) : parseInterpolation(cursor, token);
    stripsNext = textOf(closeSequence(cursor, token)).startsWith('~');
    pieces.push({ ...sequence, range: cursor.rangeFrom(token) });
  }
  if (textOf(open).startsWith('<<-')) removeIndent(pieces);
  return pieces;
}

function unterminated(cursor: Cursor, open: Token): Error {
  if (open.type === 'open-heredoc') {
    const opening = textOf(open).trimEnd();
    const detail = `No closing marker was found for the string: no line holds only ${opening.replace(/^<<-?/, '')}.`;
    return problem({ ...open, end: open.start + opening.length }, 'Unterminated template string', detail);
  }
  const range = cursor.rangeFrom(open);
  const curly = curlyQuoteAtEndOf(range);
  if (curly) return curly;
  if (cursor.sees('end'))
    return problem(range, 'Unterminated template string', 'No closing marker was found for the string.');
  const detail =
    'Quoted strings may not be split over multiple lines. Add the closing quote, ' +
    'or for a multi-line string use the \\n escape or the "heredoc" syntax.';
  return problem(range, 'Invalid multi-line string', detail);
}

/** `${X:-y}`, `${X%.*}`, `${#X}`, `${@}` and the like. The parser gets here only if it is not HCL. */
const SHELL_EXPANSION = /^\$\{(?:[#!]\w|[@*#?$!]|\w+(?:[:#%/^,=?+@]|\[[@*]\]))[^}\n]*\}/;
const LONGEST_SHELL_EXPANSION = 200;

function parseInterpolation(cursor: Cursor, open: Token): Sequence {
  const expression = attempt(() => parseExpression(cursor));
  if (expression instanceof HclError || !cursor.sees('close-sequence')) {
    const [written] =
      SHELL_EXPANSION.exec(open.file.text.slice(open.start, open.start + LONGEST_SHELL_EXPANSION)) ?? [];
    if (written) {
      const detail = `HCL evaluates what is inside "\${...}", and this looks like shell syntax. To pass it on as it is, write $${written}.`;
      throw problem({ ...open, end: open.start + written.length }, 'Invalid interpolation', detail);
    }
  }
  if (expression instanceof HclError) throw expression;
  return { kind: 'interpolation', expression };
}

function parseDirective(cursor: Cursor): Sequence {
  const advice = 'For a literal "%{", write "%%{".';
  const expected = `A template directive keyword ("if", "for", etc) is expected at the beginning of a %{ sequence. ${advice}`;
  const token = cursor.expect('name', 'Invalid template directive', expected);
  const keyword = textOf(token);
  if (keyword === 'if') return { kind: 'if', condition: parseExpression(cursor) };
  if (keyword === 'for') return { kind: 'for', loop: parseLoop(cursor, "Invalid 'for' directive") };
  if (keyword === 'else' || keyword === 'endif' || keyword === 'endfor') return { kind: keyword };
  const hint = didYouMean(keyword, ['if', 'for', 'else', 'endif', 'endfor']) || ` ${advice}`;
  throw problem(
    token,
    'Invalid template control keyword',
    `"${keyword}" is not a valid template control keyword.${hint}`,
  );
}

function closeSequence(cursor: Cursor, open: Token): Token {
  if (cursor.sees('close-sequence')) return cursor.next();
  if (open.type === 'open-directive') {
    const detail = 'Expected a closing brace to end the template directive, but found extra characters.';
    throw cursor.unexpected('Extra characters in template directive', detail);
  }
  if (cursor.sees('end') || cursor.sees('open-quote')) {
    throw problem(open, 'Unclosed template interpolation sequence', 'There is no closing brace for this sequence.');
  }
  const detail =
    'Expected a closing brace to end the interpolation expression, but found extra characters. ' +
    'If this is meant for another language, such as a shell, escape it by starting with "$${" instead of "${".';
  throw problem(cursor.peek(), 'Extra characters after interpolation expression', detail);
}

/** For `<<-`: takes the least indent of any line from them all. Blank lines neither count nor change. */
function removeIndent(pieces: readonly Piece[]): void {
  const lineStarts: Text[] = [];
  let indent = Number.POSITIVE_INFINITY;
  let startsLine = true;
  for (const piece of pieces) {
    const endsLine = piece.kind === 'text' && piece.text.endsWith('\n');
    if (startsLine) {
      if (piece.kind !== 'text') return;
      const spaces = piece.text.length - piece.text.trimStart().length;
      if (!endsLine || spaces < piece.text.length) {
        lineStarts.push(piece);
        indent = Math.min(indent, spaces);
      }
    }
    startsLine = endsLine;
  }
  for (const piece of lineStarts) piece.text = piece.text.slice(indent);
}
