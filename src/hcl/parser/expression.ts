import { type Range, span, textOf } from '../diagnostic.ts';
import { chainTooLong, MAX_EVALUATION_DEPTH } from '../limits.ts';
import { HclNumber } from '../number.ts';
import { problem } from '../problems.ts';
import type { Expression } from '../syntax.ts';
import type { BinaryOperator, TokenType } from '../token.ts';
import { parseObject, parseTuple } from './collection.ts';
import type { Cursor } from './cursor.ts';
import { parseSteps } from './steps.ts';
import { parseTemplate } from './template.ts';

const PRECEDENCE: Readonly<Record<BinaryOperator, number>> = {
  '||': 1,
  '&&': 2,
  '==': 3,
  '!=': 3,
  '<': 4,
  '<=': 4,
  '>': 4,
  '>=': 4,
  '+': 5,
  '-': 5,
  '*': 6,
  '/': 6,
  '%': 6,
};

const KEYWORDS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

const isBinaryOperator = (type: TokenType): type is BinaryOperator => type in PRECEDENCE;

export function parseExpression(cursor: Cursor): Expression {
  const condition = parseOperation(cursor, 0);
  if (!cursor.take('?')) return condition;
  return cursor.nested(() => {
    const whenTrue = parseExpression(cursor);
    const detail = 'The conditional operator (...?...:...) requires a false expression, delimited by a colon.';
    cursor.expect(':', 'Missing false expression in conditional', detail);
    const whenFalse = parseExpression(cursor);
    return { kind: 'conditional', condition, whenTrue, whenFalse, range: span(condition.range, whenFalse.range) };
  });
}

/** Takes the operators that bind more tightly than `precedence`. */
function parseOperation(cursor: Cursor, precedence: number): Expression {
  let left = parseOperand(cursor);
  for (let length = 1; ; length++) {
    const operator = cursor.peek().type;
    if (!isBinaryOperator(operator) || PRECEDENCE[operator] <= precedence) return left;
    if (length > MAX_EVALUATION_DEPTH) throw chainTooLong(cursor.peek());
    cursor.next();
    const right = parseOperation(cursor, PRECEDENCE[operator]);
    left = { kind: 'binary', operator, left, right, range: span(left.range, right.range) };
  }
}

function parseOperand(cursor: Cursor): Expression {
  const first = cursor.peek();
  if (first.type === '-' || first.type === '!') {
    cursor.next();
    const operand = cursor.nested(() => parseOperand(cursor));
    return { kind: 'unary', operator: first.type, operand, range: cursor.rangeFrom(first) };
  }
  const source = parseTerm(cursor);
  const steps = parseSteps(cursor);
  return steps.length === 0 ? source : { kind: 'traversal', source, steps, range: cursor.rangeFrom(first) };
}

function parseTerm(cursor: Cursor): Expression {
  switch (cursor.peek().type) {
    case 'number':
      return numberLiteral(cursor.next());
    case 'name':
      return parseNameOrCall(cursor);
    case 'open-quote':
    case 'open-heredoc':
      return cursor.nested(() => parseTemplate(cursor), 'skip');
    case '(':
      return cursor.nested(() => parseParentheses(cursor), 'skip');
    case '[':
      return cursor.nested(() => parseTuple(cursor), 'skip');
    case '{':
      return parseObject(cursor);
    case 'end':
      throw cursor.unexpected(
        'Missing expression',
        'Expected the start of an expression, but found the end of the file.',
      );
    default:
      throw cursor.unexpected(
        'Invalid expression',
        'Expected the start of an expression, but found an invalid expression token.',
      );
  }
}

export function numberLiteral(token: Range): Expression {
  const value = HclNumber.parse(textOf(token));
  if (!value) throw problem(token, 'Invalid number literal', 'Failed to recognize the value of this number literal.');
  return { kind: 'literal', value, range: token };
}

function parseParentheses(cursor: Cursor): Expression {
  const open = cursor.next();
  const inner = parseExpression(cursor);
  cursor.expect(')', 'Unbalanced parentheses', 'Expected a closing parenthesis to terminate the expression.');
  return { kind: 'parentheses', inner, range: cursor.rangeFrom(open) };
}

function parseNameOrCall(cursor: Cursor): Expression {
  const first = cursor.next();
  let name = textOf(first);
  if (!cursor.sees('(') && !cursor.sees('::')) {
    const value = KEYWORDS.get(name);
    return value === undefined ? { kind: 'name', name, range: first } : { kind: 'literal', value, range: first };
  }
  while (cursor.take('::')) {
    name += `::${textOf(cursor.expect('name', 'Missing function name', 'A function name must follow "::".'))}`;
  }
  const nameRange = cursor.rangeFrom(first);
  cursor.expect('(', 'Missing open parenthesis', 'An open parenthesis must follow the name of a function.');
  const args = cursor.nested(() => parseArguments(cursor), 'skip');
  return { kind: 'call', name, nameRange, ...args, range: cursor.rangeFrom(first) };
}

function parseArguments(cursor: Cursor): { args: Expression[]; expandsLast: boolean } {
  const args: Expression[] = [];
  while (!cursor.take(')')) {
    args.push(parseExpression(cursor));
    if (cursor.take('...')) {
      const detail = 'An expanded function argument (with ...) must be immediately followed by closing parentheses.';
      cursor.expect(')', 'Missing closing parenthesis', detail);
      return { args, expandsLast: true };
    }
    if (!cursor.sees(')')) {
      const detail = 'A comma is required to separate each function argument from the next.';
      cursor.expect(',', 'Missing argument separator', detail);
    }
  }
  return { args, expandsLast: false };
}
