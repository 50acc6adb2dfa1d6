import { UserError } from '../base/errors.ts';
import { ESCAPED, unescaped } from '../base/go-escapes.ts';

export interface Token {
  readonly type: 'word' | 'number' | 'string' | 'symbol' | 'end';
  /** A string's contents, or else the text as written. */
  readonly text: string;
  readonly start: number;
}

const PATTERNS = [
  ['word', /[a-zA-Z][\w/]*(?:\.(?:[a-zA-Z][\w/]*|\d+))*/y],
  ['symbol', /==|!=|[()[\]{},_]|(?:\.(?:[a-zA-Z][\w/]*|\d+))+/y],
  ['number', /-?(?:0|[1-9]\d*)(?:\.\d+)?(?![\w.-])/y],
  ['string', /"(?:[^"\\]|\\.)*"|`[^`]*`/sy],
] as const;

const ESCAPE = new RegExp(ESCAPED, 'gs');

const ADVICE: readonly (readonly [characters: RegExp, cause: string])[] = [
  [/["`]/, 'this string has no closing quote'],
  [/['“”‘’]/, 'strings take straight double quotes or backticks'],
  [/=/, 'write "==" to compare'],
  [/[<>]/, 'filters cannot compare by size; the operators are ==, !=, in, contains, matches, is empty and is nil'],
  [/[&|!]/, 'write "and", "or" and "not" as words'],
];

const EXCERPT_RADIUS = 60;

export function syntaxError(expression: string, offset: number, cause: string): UserError {
  const from = Math.max(0, offset - EXCERPT_RADIUS);
  const excerpt = expression.slice(from, offset + EXCERPT_RADIUS).replace(/\s/g, ' ');
  return new UserError(`Invalid filter at column ${offset + 1}: ${cause}.`, {
    code: 'invalid',
    why: `  ${excerpt}\n  ${' '.repeat(offset - from)}^`,
  });
}

export function tokenize(expression: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < expression.length; ) {
    if (/\s/.test(expression.charAt(start))) {
      start++;
      continue;
    }
    const [type, written] = matchAt(expression, start);
    tokens.push({ type, text: type === 'string' ? unquote(expression, start, written) : written, start });
    start += written.length;
  }
  return tokens;
}

function matchAt(expression: string, start: number): [Token['type'], string] {
  for (const [type, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const found = pattern.exec(expression);
    if (found) return [type, found[0]];
  }
  const advice = ADVICE.find(([characters]) => characters.test(expression.charAt(start)))?.[1];
  throw syntaxError(expression, start, advice ?? 'a value that is not a plain word or number needs double quotes');
}

function unquote(expression: string, start: number, written: string): string {
  const contents = written.slice(1, -1);
  if (written.startsWith('`')) return contents;
  return contents.replace(ESCAPE, (sequence, offset: number) => {
    const character = unescaped(sequence);
    if (character !== undefined) return character;
    const cause = `${sequence} stands for no character; double the backslash, or use backticks`;
    throw syntaxError(expression, start + 1 + offset, cause);
  });
}
