import type { Range } from './diagnostic.ts';

export const BINARY_OPERATORS = ['||', '&&', '==', '!=', '<=', '>=', '<', '>', '+', '-', '*', '/', '%'] as const;
export type BinaryOperator = (typeof BINARY_OPERATORS)[number];

/** A symbol comes before any that it starts with. */
export const SYMBOLS = [
  ...BINARY_OPERATORS,
  ...(['...', '=>', '::', '{', '}', '[', ']', '(', ')', ',', '.', '=', '?', ':', '!'] as const),
] as const;

export type TokenType =
  | (typeof SYMBOLS)[number]
  | 'name'
  | 'number'
  | 'newline'
  /** A line comment does not include its newline. */
  | 'comment'
  | 'open-quote'
  | 'close-quote'
  /** Stands in for the closing quote of a string that reaches the end of its line. */
  | 'missing-quote'
  /** `<<EOT` with its newline. */
  | 'open-heredoc'
  | 'close-heredoc'
  /** Has no text. It starts a template that runs to the end of the file. */
  | 'open-template'
  /** Literal text of a template, with escapes as written, and one line at most. */
  | 'text'
  /** `${`, `%{` and their `}`, each with its strip marker if it has one. */
  | 'open-interpolation'
  | 'open-directive'
  | 'close-sequence'
  | 'invalid'
  | 'end';

/** Only spaces, tabs and a byte order mark lie between tokens, so a file can be rebuilt from them. */
export interface Token extends Range {
  readonly type: TokenType;
}
