import { formatRange, type Range, span } from '../diagnostic.ts';
import { problem } from '../problems.ts';
import type { Expression } from '../syntax.ts';
import type { Cursor } from './cursor.ts';
import { curlyQuoteAtEndOf } from './invalid-token.ts';
import { type Piece, parsePieces } from './template-pieces.ts';
import { quotedText } from './text.ts';

/** A quoted string or a heredoc. */
export function parseTemplate(cursor: Cursor): Expression {
  const open = cursor.peek();
  const pieces = parsePieces(cursor);
  const range = cursor.rangeFrom(open);
  const first = pieces[0];
  if (pieces.length === 1 && first?.kind === 'interpolation')
    return { kind: 'parentheses', inner: first.expression, range };
  if (pieces.length === 1 && first?.kind === 'text') return { kind: 'literal', value: first.text.normalize(), range };
  const { template, closer } = parseSection(cursor, pieces.values(), range);
  if (closer) {
    throw problem(
      closer.range,
      `Unexpected ${closer.kind} directive`,
      'The control directives within this template are unbalanced.',
    );
  }
  return template;
}

/** A quoted string in which nothing is evaluated. */
export function parseLabel(cursor: Cursor): string {
  cursor.next();
  const text = cursor.take('text');
  const curly = text && !cursor.sees('close-quote') && curlyQuoteAtEndOf(text);
  if (curly) throw curly;
  const detail =
    cursor.sees('open-interpolation') || cursor.sees('open-directive')
      ? 'Template sequences are not allowed in this string. To include a literal "${" or "%{", double its first character.'
      : 'This string has no closing quote.';
  cursor.expect('close-quote', 'Invalid string literal', detail);
  return text ? quotedText(text).normalize() : '';
}

interface Section {
  readonly template: Expression;
  /** The `else`, `endif` or `endfor` that ended it. */
  readonly closer: Piece | undefined;
}

function parseSection(cursor: Cursor, pieces: IterableIterator<Piece>, range: Range): Section {
  const parts: Expression[] = [];
  let text = '';
  let closer: Piece | undefined;
  const literal = (): Expression => ({ kind: 'literal', value: text.normalize(), range });
  for (const piece of pieces) {
    if (piece.kind === 'text') text += piece.text;
    else if (piece.kind === 'interpolation' || piece.kind === 'if' || piece.kind === 'for') {
      if (text) parts.push(literal());
      text = '';
      parts.push(
        piece.kind === 'interpolation' ? piece.expression : cursor.nested(() => parseDirective(cursor, pieces, piece)),
      );
    } else {
      closer = piece;
      break;
    }
  }
  if (parts.length === 0) return { template: literal(), closer };
  return { template: { kind: 'template', parts: text ? [...parts, literal()] : parts, range }, closer };
}

function parseDirective(
  cursor: Cursor,
  pieces: IterableIterator<Piece>,
  opener: Piece & { kind: 'if' | 'for' },
): Expression {
  const body = parseSection(cursor, pieces, opener.range);
  const otherwise =
    opener.kind === 'if' && body.closer?.kind === 'else' ? parseSection(cursor, pieces, opener.range) : undefined;
  const { closer } = otherwise ?? body;
  if (closer?.kind !== `end${opener.kind}`) {
    const summary = closer ? `Unexpected ${closer.kind} directive` : 'Unexpected end of template';
    const detail = `The ${opener.kind} directive at ${formatRange(opener.range)} is missing its corresponding end${opener.kind} directive.`;
    throw problem((closer ?? opener).range, summary, detail);
  }
  const range = span(opener.range, closer.range);
  if (opener.kind === 'for') return { kind: 'repetition', loop: opener.loop, body: body.template, range };
  const whenFalse = otherwise?.template ?? { kind: 'literal', value: '', range };
  return { kind: 'conditional', condition: opener.condition, whenTrue: body.template, whenFalse, range };
}
