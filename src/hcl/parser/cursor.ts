import { type Range, type SourceFile, textOf } from '../diagnostic.ts';
import { Lexer } from '../lexer.ts';
import { checkFileLength, MAX_NESTING, nestedTooDeeply } from '../limits.ts';
import { type HclError, problem } from '../problems.ts';
import type { Token, TokenType } from '../token.ts';
import { invalidToken } from './invalid-token.ts';

const CLOSERS: Partial<Record<TokenType, TokenType>> = {
  '{': '}',
  '[': ']',
  '(': ')',
  'open-quote': 'close-quote',
  'open-heredoc': 'close-heredoc',
  'open-interpolation': 'close-sequence',
  'open-directive': 'close-sequence',
};
const CLOSING = new Set(Object.values(CLOSERS));

/** The parser's place in a file's tokens. It passes over comments, and over newlines where they mean nothing. */
export class Cursor {
  readonly file: SourceFile;
  private readonly lexer: Lexer;
  private readonly end: Token;
  private index = 0;
  /** The token at `index`. The parser looks at each a dozen times. */
  private current: Token | undefined;
  private lastEnd = 0;
  private depth = 0;
  private newlines: 'keep' | 'skip' = 'keep';

  constructor(file: SourceFile, whole?: 'template') {
    checkFileLength(file);
    this.file = file;
    this.lexer = new Lexer(file, whole);
    this.end = { file, start: file.text.length, end: file.text.length, type: 'end' };
  }

  get position(): number {
    return this.index;
  }

  peek(): Token {
    for (; ; this.moveTo(this.index + 1)) {
      this.current ??= this.lexer.tokenAt(this.index) ?? this.end;
      const { type } = this.current;
      if (type !== 'comment' && (type !== 'newline' || this.newlines === 'keep')) return this.current;
    }
  }

  next(): Token {
    const token = this.peek();
    this.moveTo(this.index + 1);
    this.lastEnd = token.end;
    return token;
  }

  sees(type: TokenType): boolean {
    return this.peek().type === type;
  }

  seesKeyword(keyword: string): boolean {
    return this.sees('name') && textOf(this.peek()) === keyword;
  }

  take(type: TokenType): Token | undefined {
    return this.sees(type) ? this.next() : undefined;
  }

  takeKeyword(keyword: string): Token | undefined {
    return this.seesKeyword(keyword) ? this.next() : undefined;
  }

  expect(type: TokenType, summary: string, detail: string): Token {
    if (!this.sees(type)) throw this.unexpected(summary, detail);
    return this.next();
  }

  /** Blames the next token. One that is not HCL at all has a better explanation of its own. */
  unexpected(summary: string, detail: string): HclError {
    const token = this.peek();
    return token.type === 'invalid' ? invalidToken(token) : problem(token, summary, detail);
  }

  /** From `first` to the last token taken. */
  rangeFrom(first: Range): Range {
    return { file: this.file, start: first.start, end: this.lastEnd };
  }

  /** Parses one level further in. All recursion passes through here, so the stack is bounded. */
  nested<Result>(parse: () => Result, newlines: 'keep' | 'skip' = this.newlines): Result {
    if (this.depth >= MAX_NESTING) throw nestedTooDeeply(this.peek());
    const outer = this.newlines;
    this.newlines = newlines;
    this.depth++;
    try {
      return parse();
    } finally {
      this.newlines = outer;
      this.depth--;
    }
  }

  /** Lets go of the sound item at `position`, so that a large file's tokens are never all in memory. */
  forgetItem(position: number): void {
    this.lexer.forget(position, this.index);
    this.moveTo(position);
  }

  /** Passes over the broken item at `position`: to the end of its last line, or to the enclosing block's brace. */
  skipItem(position: number): void {
    const awaited: TokenType[] = [];
    for (this.moveTo(position); !this.sees('end'); this.moveTo(this.index + 1)) {
      const { type: seen } = this.peek();
      const type = seen === 'missing-quote' ? 'close-quote' : seen;
      const closer = CLOSERS[type];
      if (closer) awaited.push(closer);
      else if (type === 'newline' && awaited.length === 0) return;
      else if (CLOSING.has(type)) {
        while (awaited.length > 0 && awaited.at(-1) !== type && !isStrayBracket(type, awaited.at(-1))) awaited.pop();
        if (awaited.at(-1) === type) awaited.pop();
        else if (type === '}' && this.index > position) return;
      }
    }
  }

  private moveTo(index: number): void {
    this.index = index;
    this.current = undefined;
  }
}

/** A wrong `)` or `]` may close another of the two, but never a brace or a template. */
const isStrayBracket = (type: TokenType, awaited: TokenType | undefined): boolean =>
  (type === ')' || type === ']') && awaited !== ')' && awaited !== ']';
