import { convert, equals, requireBool, requireNumber } from '../convert.ts';
import type { HclNumber } from '../number.ts';
import { attempt, explaining, HclError, problem } from '../problems.ts';
import type { ExpressionOf } from '../syntax.ts';
import type { BinaryOperator } from '../token.ts';
import { describeType, typeOf, unify } from '../type.ts';
import type { Value } from '../value.ts';
import { evaluate, evaluateAs } from './evaluate.ts';
import type { Scope } from './scope.ts';

type NumericOperator = Exclude<BinaryOperator, '==' | '!=' | '&&' | '||'>;

const NUMERIC: Readonly<Record<NumericOperator, (a: HclNumber, b: HclNumber) => Value>> = {
  '+': (a, b) => a.plus(b),
  '-': (a, b) => a.minus(b),
  '*': (a, b) => a.times(b),
  '/': (a, b) => a.dividedBy(b),
  '%': (a, b) => a.modulo(b),
  '<': (a, b) => a.compare(b) < 0,
  '<=': (a, b) => a.compare(b) <= 0,
  '>': (a, b) => a.compare(b) > 0,
  '>=': (a, b) => a.compare(b) >= 0,
};

const LEFT = ['Invalid operand', 'Unsuitable value for left operand'] as const;
const RIGHT = ['Invalid operand', 'Unsuitable value for right operand'] as const;
const UNARY = ['Invalid operand', 'Unsuitable value for unary operand'] as const;
const CONDITION = ['Incorrect condition type', 'The condition expression must be of type bool'] as const;

export function evaluateUnary({ operator, operand }: ExpressionOf<'unary'>, scope: Scope): Value {
  return operator === '!'
    ? !evaluateAs(requireBool, operand, scope, UNARY)
    : evaluateAs(requireNumber, operand, scope, UNARY).negated();
}

/** As in Nomad, `&&` and `||` evaluate both sides. */
export function evaluateBinary({ operator, left, right, range }: ExpressionOf<'binary'>, scope: Scope): Value {
  const operands = <Operand>(require: (value: Value) => Operand): [Operand, Operand] => [
    evaluateAs(require, left, scope, LEFT),
    evaluateAs(require, right, scope, RIGHT),
  ];
  if (operator === '&&') return operands(requireBool).every(Boolean);
  if (operator === '||') return operands(requireBool).some(Boolean);
  if (operator === '==' || operator === '!=') return equals(...operands((value) => value)) === (operator === '==');
  const [a, b] = operands(requireNumber);
  return explaining(
    () => NUMERIC[operator](a, b),
    (cause) => problem(range, 'Operation failed', `Error during operation: ${cause}.`),
  );
}

export function evaluateConditional(expression: ExpressionOf<'conditional'>, scope: Scope): Value {
  const { condition, whenTrue, whenFalse, range } = expression;
  const holds = evaluateAs(requireBool, condition, scope, CONDITION);
  const result = evaluate(holds ? whenTrue : whenFalse, scope);
  // The other branch may fail, which is often why there is a condition. If it does not, it has a say in the type.
  const other = attempt(() => evaluate(holds ? whenFalse : whenTrue, scope));
  if (other instanceof HclError) return result;
  scope.budget.spendOn(result, range);
  scope.budget.spendOn(other, range);
  const types = (holds ? [result, other] : [other, result]).map(typeOf);
  const inconsistent = (): HclError => {
    const [first, second] = types.map(describeType);
    const cause =
      first === second
        ? `The parts of these two ${first}s differ.`
        : `The 'true' value is ${first}, but the 'false' value is ${second}.`;
    return problem(
      range,
      'Inconsistent conditional result types',
      `The true and false result expressions must have consistent types. ${cause}`,
    );
  };
  const type = unify(types);
  if (!type) throw inconsistent();
  return explaining(() => convert(result, type), inconsistent);
}
