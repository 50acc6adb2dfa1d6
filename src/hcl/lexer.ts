import { groupBy } from '../base/collections.ts';
import type { SourceFile } from './diagnostic.ts';
import { SYMBOLS, type Token, type TokenType } from './token.ts';

/** What encloses the current position. Outside all of these, and inside a brace or sequence, the text is code. */
type Context = 'brace' | 'sequence' | 'quote' | 'template' | { readonly marker: string };

const BLANKS = /[ \t]+/y;
const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const NUMBER = /\d+(?:\.\d+)*(?:[eE][+-]?\d+)?/y;
const LINE_COMMENT = /(?:#|\/\/)[^\n]*?(?=\r?\n|$)/y;
/** Also takes the near misses that a shell allows. The parser refuses those, and their text is not mistaken for code. */
const OPEN_HEREDOC = /<<-?[ \t]*["']?([\p{ID_Start}_][\p{ID_Continue}-]*)[^\n]*\n?/uy;
const OPEN_SEQUENCE = /[$%]\{~?/y;
const QUOTED_TEXT_STOP = /\\[^\r\n]|\$\$\{|%%\{|([$%]\{|"|\r?\n|$)/g;
const HEREDOC_TEXT_STOP = /\$\$\{|%%\{|([$%]\{|\n|$)/g;
/** The commonest of those that start nothing else, so that no pattern need be tried. */
const PLAIN_SYMBOLS = '=,[]().';
const SYMBOLS_BY_FIRST_CHARACTER = groupBy(SYMBOLS, (symbol) => symbol.charAt(0));

/** Never fails: what cannot be read becomes an `invalid` token, for the parser to explain. The last token is `end`. */
export const tokenize = (file: SourceFile): Token[] => new Lexer(file).run();

export const commentsIn = (file: SourceFile): Token[] => tokenize(file).filter(({ type }) => type === 'comment');

export class Lexer {
  private readonly file: SourceFile;
  private readonly text: string;
  private readonly tokens: Token[] = [];
  private readonly contexts: Context[] = [];
  private at: number;

  constructor(file: SourceFile, whole?: 'template') {
    this.file = file;
    this.text = file.text;
    this.at = !whole && file.text.startsWith('\uFEFF') ? 1 : 0;
    if (whole) this.open(whole, 'open-template', 0);
  }

  run(): Token[] {
    this.tokenAt(Number.POSITIVE_INFINITY);
    this.emit('end', this.at);
    return this.tokens;
  }

  /** Reads no further than it must, so that a file can be refused early. Undefined at the end of the text. */
  tokenAt(index: number): Token | undefined {
    while (this.tokens.length <= index && this.at < this.text.length) {
      const context = this.contexts.at(-1);
      if (context === 'quote') this.quoted();
      else if (context === 'template') this.unquoted();
      else if (typeof context !== 'object') this.code(context);
      else if (!this.closeHeredoc(context.marker)) this.unquoted();
    }
    return this.tokens[index];
  }

  /** Drops the tokens from `start` up to `end`. Those after them move down. */
  forget(start: number, end: number): void {
    this.tokens.splice(start, end - start);
  }

  private code(context: Context | undefined): void {
    const character = this.text.charAt(this.at);
    if (character === ' ' || character === '\t') this.skipBlanks();
    else if (character === '"') this.open('quote', 'open-quote', this.at + 1);
    else if (character === '{') this.open('brace', '{', this.at + 1);
    else if (character === '}') this.close(context === 'sequence' ? 'close-sequence' : '}', this.at + 1);
    else if (context === 'sequence' && this.sees('~}')) this.close('close-sequence', this.at + 2);
    else if (character === '\n') this.emit('newline', this.at + 1);
    else if (character === '\r' && this.sees('\r\n')) this.emit('newline', this.at + 2);
    else if (PLAIN_SYMBOLS.includes(character)) this.symbol(character);
    else if (!(this.match(NAME, 'name') || this.match(NUMBER, 'number') || this.comment() || this.openHeredoc())) {
      this.symbol(character);
    }
  }

  private skipBlanks(): void {
    BLANKS.lastIndex = this.at;
    BLANKS.test(this.text);
    this.at = BLANKS.lastIndex;
  }

  private comment(): boolean {
    if (!this.sees('/*')) return this.match(LINE_COMMENT, 'comment');
    const close = this.text.indexOf('*/', this.at + 2);
    if (close < 0) this.emit('invalid', this.text.length);
    else this.emit('comment', close + 2);
    return true;
  }

  private openHeredoc(): boolean {
    OPEN_HEREDOC.lastIndex = this.at;
    const marker = OPEN_HEREDOC.exec(this.text)?.[1];
    if (marker) this.open({ marker }, 'open-heredoc', OPEN_HEREDOC.lastIndex);
    return marker !== undefined;
  }

  private symbol(character: string): void {
    const symbol = SYMBOLS_BY_FIRST_CHARACTER.get(character)?.find((candidate) => this.sees(candidate));
    const written = symbol ?? String.fromCodePoint(this.text.codePointAt(this.at) ?? 0);
    this.emit(symbol ?? 'invalid', this.at + written.length);
  }

  private quoted(): void {
    if (this.sees('"')) this.close('close-quote', this.at + 1);
    else if (this.sees('\n') || this.sees('\r\n')) this.close('missing-quote', this.at);
    else if (!this.openSequence()) this.emit('text', this.endOfText(QUOTED_TEXT_STOP));
  }

  private unquoted(): void {
    if (this.openSequence()) return;
    const end = this.endOfText(HEREDOC_TEXT_STOP);
    this.emit('text', this.text[end] === '\n' ? end + 1 : end);
  }

  private closeHeredoc(marker: string): boolean {
    if (this.text[this.at - 1] !== '\n') return false;
    const newline = this.text.indexOf('\n', this.at);
    const line = this.text.slice(this.at, newline < 0 ? undefined : newline);
    if (line.trim() !== marker) return false;
    this.close('close-heredoc', this.at + line.length - (line.endsWith('\r') ? 1 : 0));
    return true;
  }

  private openSequence(): boolean {
    if (this.text[this.at + 1] !== '{') return false;
    const isOpened = this.match(OPEN_SEQUENCE, this.sees('$') ? 'open-interpolation' : 'open-directive');
    if (isOpened) this.contexts.push('sequence');
    return isOpened;
  }

  /** `stop` matches escapes, which are passed over, and captures what ends the text. */
  private endOfText(stop: RegExp): number {
    stop.lastIndex = this.at;
    let found = stop.exec(this.text);
    while (found && found[1] === undefined) found = stop.exec(this.text);
    return found?.index ?? this.text.length;
  }

  private sees(text: string): boolean {
    return this.text.startsWith(text, this.at);
  }

  private match(pattern: RegExp, type: TokenType): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.text)) return false;
    this.emit(type, pattern.lastIndex);
    return true;
  }

  private open(context: Context, type: TokenType, end: number): void {
    this.contexts.push(context);
    this.emit(type, end);
  }

  private close(type: TokenType, end: number): void {
    this.contexts.pop();
    this.emit(type, end);
  }

  private emit(type: TokenType, end: number): void {
    this.tokens.push({ file: this.file, start: this.at, end, type });
    this.at = end;
  }
}
