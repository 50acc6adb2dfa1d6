import { didYouMean } from '../base/words.ts';
import { MAX_DEPTH } from './budget.ts';
import { TemplateError } from './error.ts';
import { FUNCTIONS, REFUSED } from './functions/table.ts';
import { type Token, tokenize } from './lexer.ts';
import { readCharacter, readNumber, readQuoted } from './literals.ts';
import type { Body, Branch, Command, Pipeline, Statement, Template, Term } from './syntax.ts';
import type { Value } from './value.ts';

export interface Delimiters {
  readonly left?: string;
  readonly right?: string;
}

/** Throws a `TemplateError` at the first mistake, an unknown function included. */
export const parseTemplate = (text: string, { left, right }: Delimiters = {}): Template =>
  new Parser(text, tokenize(text, left || '{{', right || '}}')).template();

/** Each mention of one searches them all. */
const MAX_VARIABLES = 1000;

const KEYWORDS = new Set(['block', 'break', 'continue', 'define', 'else', 'end', 'if', 'range', 'template', 'with']);
const CONSTANTS = new Map<string, Value>(Object.entries({ true: true, false: false, nil: null }));

const isBlank = (body: Body): boolean => body.every((each) => each.kind === 'text' && each.text.trim() === '');

/** Best is one with the same letters, whatever their order and with or without Sprig's prefix. */
function suggestFunction(name: string): string {
  const lettersOf = (word: string): string => [...word.replace(/^sprig_/, '')].sort().join('');
  const letters = lettersOf(name);
  const twin = [...FUNCTIONS.keys()].find((each) => lettersOf(each) === letters);
  return didYouMean(twin ?? name, FUNCTIONS.keys());
}

class Parser {
  readonly #text: string;
  readonly #tokens: readonly Token[];
  readonly #definitions = new Map<string, Body>();
  readonly #functions = new Set<string>();
  #position = 0;
  #depth = 0;
  /** The longest chain of fields so far in the operand being read, counted through its parentheses. */
  #chain = 0;
  #variables = ['$'];
  #openRanges = 0;

  constructor(text: string, tokens: readonly Token[]) {
    this.#text = text;
    this.#tokens = tokens;
  }

  template(): Template {
    const body = this.#body();
    if (this.#peek().kind !== 'end') this.#fail(`this "${this.#peek(1).text}" belongs to no block`, this.#peek(1));
    return { text: this.#text, body, definitions: this.#definitions, functions: this.#functions };
  }

  /** Up to an `else`, an `end` or the end of the text. */
  #body(): Body {
    const body: Statement[] = [];
    while (this.#peek().kind !== 'end' && !this.#isAtKeyword('else') && !this.#isAtKeyword('end')) {
      const { kind, text, at } = this.#next();
      const statement: Statement | undefined = kind === 'text' ? { kind, text, at } : this.#action();
      if (statement) body.push(statement);
    }
    return body;
  }

  #action(): Statement | undefined {
    const first = this.#peek();
    const { text: kind, at } = first;
    if (first.kind !== 'word' || !KEYWORDS.has(kind)) return { kind: 'action', at, pipeline: this.#closedPipeline() };
    this.#next();
    if (kind === 'if' || kind === 'with' || kind === 'range') return this.#branch(kind, first);
    if (kind === 'break' || kind === 'continue') {
      if (this.#openRanges === 0) this.#fail(`"${kind}" is outside any range`, first);
      this.#close();
      return { kind, at };
    }
    if (kind === 'define' && this.#depth > 0) this.#fail('"define" cannot be inside another block', first);
    const name = this.#templateName();
    const hasPipeline = kind === 'block' || (kind === 'template' && this.#peek().kind !== 'close');
    const pipeline = hasPipeline ? this.#pipeline() : undefined;
    this.#close();
    if (kind !== 'template') this.#define(name, first);
    return kind === 'define' ? undefined : { kind: 'template', at, name, pipeline };
  }

  #branch(kind: Branch['kind'], keyword: Token): Statement {
    return this.#nested(() => {
      const outerVariables = this.#variables.length;
      const pipeline = this.#closedPipeline(kind === 'range' ? 2 : 1);
      if (kind === 'range') this.#openRanges++;
      const body = this.#body();
      if (kind === 'range') this.#openRanges--;
      const otherwise = this.#otherwise(kind, keyword);
      this.#variables.length = outerVariables;
      return { kind, at: pipeline.at, pipeline, body, otherwise };
    });
  }

  #otherwise(kind: Branch['kind'], keyword: Token): Body {
    let body: Body = [];
    if (this.#isAtKeyword('else')) {
      this.#position += 2;
      // `else if` and `else with` share the `end` of the block that they continue.
      if (kind !== 'range' && this.#take(kind)) return [this.#branch(kind, keyword)];
      this.#close();
      body = this.#body();
    }
    this.#end(keyword);
    return body;
  }

  #define(name: string, keyword: Token): void {
    const outer = [this.#variables, this.#openRanges] as const;
    [this.#variables, this.#openRanges] = [['$'], 0];
    const body = this.#nested(() => this.#body());
    [this.#variables, this.#openRanges] = outer;
    this.#end(keyword);
    if (isBlank(this.#definitions.get(name) ?? [])) this.#definitions.set(name, body);
    else if (!isBlank(body)) this.#fail(`template "${name}" is defined twice`, keyword);
  }

  #templateName(): string {
    const token = this.#next();
    const name = token.kind === 'string' ? readQuoted(token.text) : undefined;
    return name ?? this.#unexpected(token, "a template's name in quotes");
  }

  #closedPipeline(mostVariables = 1): Pipeline {
    const pipeline = this.#pipeline(mostVariables);
    this.#close();
    return pipeline;
  }

  #pipeline(mostVariables = 1): Pipeline {
    const { at } = this.#peek();
    const { variables, isAssignment } = this.#declarations(mostVariables);
    const commands = [this.#command()];
    while (this.#take('|') && this.#isAtOperand()) {
      const command = this.#command();
      const { kind } = command.head;
      if (kind === 'constant' || kind === 'dot') this.#fail('a function must follow the |', command.head);
      commands.push(command);
    }
    return { at, variables, isAssignment, commands };
  }

  #declarations(most: number): Pick<Pipeline, 'variables' | 'isAssignment'> {
    const variables: string[] = [];
    while (this.#peek().kind === 'variable' && [',', ':=', '='].some((symbol) => this.#isAt(symbol, 1))) {
      const [variable, symbol] = [this.#next(), this.#next()];
      variables.push(variable.text);
      this.#declare(variable);
      if (symbol.text !== ',') return { variables, isAssignment: symbol.text === '=' };
      if (variables.length >= most)
        this.#fail('too many variables: a range sets two at most, and all else one', symbol);
    }
    if (variables.length > 0) this.#unexpected(this.#peek(), 'a second variable and :=');
    return { variables, isAssignment: false };
  }

  #declare(variable: Token): void {
    if (this.#variables.includes(variable.text)) return;
    if (this.#variables.length > MAX_VARIABLES)
      this.#fail(`more than ${MAX_VARIABLES} variables are in scope`, variable);
    this.#variables.push(variable.text);
  }

  #command(): Command {
    const head = this.#operand();
    const operands: Term[] = [];
    while (this.#isAtOperand()) {
      if (this.#peek().isJoined) this.#unexpected(this.#peek(), 'a space');
      operands.push(this.#operand());
    }
    return { head, operands };
  }

  #isAtOperand(): boolean {
    const { kind, text } = this.#peek();
    return kind === 'symbol' ? text === '(' || text === '.' : kind !== 'close';
  }

  #operand(): Term {
    const first = this.#peek();
    const chainBeside = this.#chain;
    this.#chain = 0;
    let term = this.#term();
    while (this.#peek().kind === 'field' && (this.#peek() === first || this.#peek().isJoined)) {
      const field = this.#next();
      if (term.kind === 'constant') this.#fail('a constant has no fields', field);
      if (++this.#chain > MAX_DEPTH) this.#fail(`a chain of fields is more than ${MAX_DEPTH} levels deep`, field);
      term = { kind: 'field', at: field.at, of: term, name: field.text.slice(1) };
    }
    this.#chain = Math.max(this.#chain, chainBeside);
    return term;
  }

  #term(): Term {
    const token = this.#peek();
    const { kind, text, at } = token;
    if (kind === 'field' || this.#take('.')) return { kind: 'dot', at };
    if (this.#take('(')) {
      const pipeline = this.#nested(() => this.#pipeline());
      if (!this.#take(')')) this.#fail('this ( is never closed', token);
      return { kind: 'group', at, pipeline };
    }
    this.#next();
    const constant = (value: Value | undefined, problem: string): Term =>
      value === undefined ? this.#fail(problem, token) : { kind: 'constant', at, value };
    if (kind === 'string') return constant(readQuoted(text), 'this string has an unknown escape');
    if (kind === 'character')
      return constant(readCharacter(text), 'single quotes hold one character; a string needs "');
    if (kind === 'number') return constant(readNumber(text), `${text} is not a 64-bit integer or float`);
    if (kind === 'variable') {
      if (this.#variables.includes(text)) return { kind, at, name: text };
      this.#fail(`undefined variable "${text}".${didYouMean(text, this.#variables.slice(1))}`, token);
    }
    if (kind !== 'word' || KEYWORDS.has(text)) this.#unexpected(token, 'a value');
    const value = CONSTANTS.get(text);
    return value === undefined ? this.#function(token) : { kind: 'constant', at, value };
  }

  #function(token: Token): Term {
    const { text: name, at } = token;
    if (REFUSED.has(name)) this.#fail(`function "${name}" is refused, since ${REFUSED.get(name)}`, token);
    if (!FUNCTIONS.has(name)) this.#fail(`function "${name}" not defined.${suggestFunction(name)}`, token);
    this.#functions.add(name);
    return { kind: 'function', at, name };
  }

  #nested<Result>(parse: () => Result): Result {
    if (++this.#depth > MAX_DEPTH) this.#fail(`the template is more than ${MAX_DEPTH} levels deep`, this.#peek());
    const result = parse();
    this.#depth--;
    return result;
  }

  #end(keyword: Token): void {
    if (this.#peek().kind === 'end') this.#fail(`this "${keyword.text}" has no "end"`, keyword);
    if (!this.#isAtKeyword('end')) this.#unexpected(this.#peek(1), '"end"');
    this.#position += 2;
    this.#close();
  }

  #close(): void {
    const token = this.#next();
    if (token.kind !== 'close') this.#unexpected(token, 'the end of the action');
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? { kind: 'end', text: '', at: this.#text.length, isJoined: false };
  }

  #next(): Token {
    this.#position++;
    return this.#peek(-1);
  }

  #isAt(text: string, ahead = 0): boolean {
    const token = this.#peek(ahead);
    return token.text === text && (token.kind === 'symbol' || token.kind === 'word');
  }

  #isAtKeyword(keyword: string): boolean {
    return this.#peek().kind === 'open' && this.#isAt(keyword, 1);
  }

  #take(text: string): boolean {
    const isThere = this.#isAt(text);
    if (isThere) this.#position++;
    return isThere;
  }

  #unexpected(token: Token, expected: string): never {
    this.#fail(`expected ${expected}, but found ${token.kind === 'string' ? 'a string' : `"${token.text}"`}`, token);
  }

  #fail(message: string, { at }: { readonly at: number }): never {
    throw new TemplateError(message.replace(/\.$/, ''), this.#text, at);
  }
}
