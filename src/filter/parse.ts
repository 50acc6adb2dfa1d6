import { UserError } from '../base/errors.ts';
import type { Condition, Operator, Selector } from './syntax.ts';
import { syntaxError, type Token, tokenize } from './tokens.ts';

const MAX_LENGTH = 65_536;
const MAX_NESTING = 100;
const OPERATORS = 'an operator (==, !=, in, contains, matches, is empty or is nil)';
const OPERATOR_WORDS = ['in', 'contains', 'matches', 'is', 'not'];

export function parseFilter(expression: string): Condition {
  if (expression.length > MAX_LENGTH) {
    throw new UserError(`Invalid filter: it is longer than ${MAX_LENGTH} characters.`, { code: 'invalid' });
  }
  return new Parser(expression).parse();
}

/** Something that may be a selector or a value. The operator after it decides. */
interface Term {
  readonly token: Token;
  readonly selector: Selector | undefined;
  readonly value: string;
}

const negatedIf = (isNegated: boolean, operand: Condition): Condition =>
  isNegated ? { kind: 'not', operand } : operand;

class Parser {
  private readonly expression: string;
  private readonly tokens: readonly Token[];
  private index = 0;

  constructor(expression: string) {
    this.expression = expression;
    this.tokens = tokenize(expression);
  }

  parse(): Condition {
    const condition = this.disjunction(0);
    if (this.peek().type !== 'end') throw this.expected('"and", "or" or the end of the filter');
    return condition;
  }

  private disjunction(depth: number): Condition {
    return this.series('or', () => this.series('and', () => this.operand(depth)));
  }

  private series(kind: 'and' | 'or', parseOperand: () => Condition): Condition {
    const operands = [parseOperand()];
    while (this.take(kind)) operands.push(parseOperand());
    return { kind, operands };
  }

  private operand(depth: number): Condition {
    if (depth > MAX_NESTING) throw this.error(this.peek(), `it is nested more than ${MAX_NESTING} levels deep`);
    if (this.takePrefix('not')) return { kind: 'not', operand: this.operand(depth + 1) };
    if (this.takePrefix('any')) return this.quantifier('any', depth);
    if (this.takePrefix('all')) return this.quantifier('all', depth);
    if (!this.take('(')) return this.match();
    const inner = this.disjunction(depth + 1);
    if (!this.take(')')) throw this.expected('"and", "or" or ")"');
    return inner;
  }

  private quantifier(kind: 'any' | 'all', depth: number): Condition {
    const selector = this.selectorOf(this.term('a field'));
    this.expect('as');
    const names = [this.variableName([])];
    if (this.take(',')) names.push(this.variableName(names));
    this.expect('{');
    const body = this.disjunction(depth + 1);
    if (!this.take('}')) throw this.expected('"and", "or" or "}"');
    return { kind, selector, names, body };
  }

  private variableName(taken: readonly string[]): string {
    if (this.take('_')) return '_';
    const token = this.peek();
    if (token.type !== 'word' || token.text.includes('.')) throw this.expected('a name');
    if (taken.includes(token.text)) throw this.error(token, `"${token.text}" cannot name both the key and the value`);
    this.index++;
    return token.text;
  }

  private match(): Condition {
    const left = this.term('a field or a value');
    const test = (operator: Operator, takesValue = true): Condition => ({
      kind: 'match',
      selector: this.selectorOf(left),
      operator,
      operand: takesValue ? this.term('a value').value : '',
    });
    if (this.take('==')) return test('equals');
    if (this.take('!=')) return negatedIf(true, test('equals'));
    if (this.take('is')) {
      const isNegated = this.take('not');
      const state = (['empty', 'nil'] as const).find((word) => this.take(word));
      if (!state) throw this.expected('"empty" or "nil"');
      return negatedIf(isNegated, test(state, false));
    }
    const isNegated = this.take('not');
    if (this.take('contains')) return negatedIf(isNegated, test('contains'));
    if (this.take('matches')) return negatedIf(isNegated, test('matches'));
    if (!this.take('in')) throw this.expected(isNegated ? '"in", "contains" or "matches"' : OPERATORS);
    const selector = this.selectorOf(this.term('a field'));
    return negatedIf(isNegated, { kind: 'match', selector, operator: 'contains', operand: left.value });
  }

  private term(wanted: string): Term {
    const token = this.peek();
    if (token.type === 'symbol' || token.type === 'end') throw this.expected(wanted);
    this.index++;
    if (token.type !== 'word') return { token, selector: pointerSteps(token.text), value: token.text };
    const selector = token.text.split('.');
    for (let steps = this.furtherSteps(); steps; steps = this.furtherSteps()) selector.push(...steps);
    return { token, selector, value: selector.join('.') };
  }

  /** `["key"]`, or the `.a.b` after one. */
  private furtherSteps(): string[] | undefined {
    const { type, text } = this.peek();
    if (type === 'symbol' && text.startsWith('.') && this.take(text)) return text.slice(1).split('.');
    if (!this.take('[')) return undefined;
    const key = this.peek();
    if (key.type !== 'string') throw this.expected('a quoted key (an index is written as in Tags.0)');
    this.index++;
    this.expect(']');
    return [key.text];
  }

  private selectorOf({ token, selector }: Term): Selector {
    if (!selector) throw this.error(token, 'expected the name of a field here, without quotes, but found a value');
    return selector;
  }

  private peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? { type: 'end', text: '', start: this.expression.length };
  }

  private take(text: string): boolean {
    const token = this.peek();
    if (token.type === 'string' || token.text !== text) return false;
    this.index++;
    return true;
  }

  /** No word is reserved: in `all in Tags`, the first is a value. */
  private takePrefix(keyword: string): boolean {
    const { type, text } = this.peek(1);
    const isOperator =
      type === 'word' && OPERATOR_WORDS.includes(text) && (text !== 'not' || this.peek(2).text === 'in');
    return !isOperator && this.take(keyword);
  }

  private expect(text: string): void {
    if (!this.take(text)) throw this.expected(`"${text}"`);
  }

  private expected(wanted: string): UserError {
    const token = this.peek();
    return this.error(
      token,
      `expected ${wanted}, but ${token.type === 'end' ? 'the filter ends' : `found "${token.text}"`}`,
    );
  }

  private error(token: Token, cause: string): UserError {
    return syntaxError(this.expression, token.start, cause);
  }
}

/** The steps of a JSON pointer, such as `/Meta/a~1b`. */
function pointerSteps(text: string): Selector | undefined {
  if (!text.startsWith('/')) return undefined;
  return text
    .slice(1)
    .split('/')
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}
