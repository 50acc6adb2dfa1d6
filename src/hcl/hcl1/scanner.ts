import type { Range, SourceFile } from '../diagnostic.ts';
import { invalidToken } from '../parser/invalid-token.ts';
import { problem } from '../problems.ts';

export interface Token extends Range {
  readonly type: 'name' | 'number' | 'string' | 'heredoc' | '{' | '}' | '[' | ']' | ',' | '=' | 'end';
}

const BLANK = /[ \t\r\n]+|(?:#|\/\/)[^\n]*/y;
const NAME = /[\p{L}_][\p{L}\p{Nd}_.-]*/uy;
const NUMBER = /-?(?:0[xX][\da-fA-F]+|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)/y;
const OPEN_HEREDOC = /<<-?([\p{L}\p{Nd}_]+)\r?\n/uy;
const SYMBOLS = ['{', '}', '[', ']', ',', '='] as const;

/** The first token at or after `from`. Newlines mean nothing in HCL1. Throws `HclError`. */
export function scan(file: SourceFile, from: number): Token {
  const { text } = file;
  const start = skipBlanks(text, from);
  const token = (type: Token['type'], end: number): Token => ({ file, start, end, type });
  if (start >= text.length) return token('end', start);
  const symbol = SYMBOLS.find((candidate) => candidate === text[start]);
  if (symbol) return token(symbol, start + 1);
  if (text[start] === '"') return token('string', endOfString(token('string', start + 1)));
  if (matchAt(NAME, text, start)) return token('name', NAME.lastIndex);
  if (matchAt(NUMBER, text, start)) return token('number', NUMBER.lastIndex);
  const marker = matchAt(OPEN_HEREDOC, text, start)?.[1];
  if (marker) return token('heredoc', endOfHeredoc(token('heredoc', OPEN_HEREDOC.lastIndex), marker));
  const written = text.startsWith('/*', start) ? '/*' : String.fromCodePoint(text.codePointAt(start) ?? 0);
  throw invalidToken({ file, start, end: start + written.length });
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

function skipBlanks(text: string, from: number): number {
  for (let at = from === 0 && text.startsWith('\uFEFF') ? 1 : from; ; ) {
    const commentEnd = text.startsWith('/*', at) ? text.indexOf('*/', at + 2) : -1;
    if (commentEnd >= 0) at = commentEnd + 2;
    else if (matchAt(BLANK, text, at)) at = BLANK.lastIndex;
    else return at;
  }
}

/** Where the `${` at `start` is closed. Only braces count inside it: quotes and newlines are plain text. */
export function endOfSequence(text: string, start: number): number {
  let depth = 0;
  for (let at = start + 1; at < text.length; at++) {
    if (text[at] === '{') depth++;
    else if (text[at] === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

function endOfString(quote: Range): number {
  const { text } = quote.file;
  for (let at = quote.end; at < text.length && text[at] !== '\n'; ) {
    if (text[at] === '"') return at + 1;
    at = text.startsWith('${', at) ? endOfSequence(text, at) : at + (text[at] === '\\' ? 2 : 1);
  }
  throw problem(
    quote,
    'Unterminated string',
    'This string has no closing quote on its line, or a "${" in it has no "}".',
  );
}

function endOfHeredoc(opening: Range, marker: string): number {
  const { text } = opening.file;
  for (let at = opening.end; at < text.length; ) {
    const newline = text.indexOf('\n', at);
    const end = newline < 0 ? text.length : newline;
    if (text.slice(at, end).trim() === marker) return end;
    at = end + 1;
  }
  throw problem({ ...opening, end: opening.end - 1 }, 'Unterminated heredoc', `No line holds only ${marker}.`);
}
