import { requireString } from '../convert.ts';
import type { Diagnostic } from '../diagnostic.ts';
import { MAX_DIAGNOSTICS } from '../limits.ts';
import { attempt, explaining, HclError, problem } from '../problems.ts';
import type { Expression } from '../syntax.ts';
import { asString, kindOf, object, tuple, type Value } from '../value.ts';
import { STEPS_PER_FAILURE } from './budget.ts';
import { evaluateCall } from './call.ts';
import { evaluateFor, rounds } from './loop.ts';
import { evaluateBinary, evaluateConditional, evaluateUnary } from './operators.ts';
import type { Scope } from './scope.ts';
import { evaluateTraversal } from './traversal.ts';

/** Throws `HclError` for a mistake in the expression, and `LimitError` when the budget is spent. */
export function evaluate(expression: Expression, scope: Scope): Value {
  scope.budget.enter(expression.range);
  try {
    const value = evaluateByKind(expression, scope);
    if (expression.kind !== 'literal') scope.budget.extentOf(value, expression.range);
    return value;
  } catch (error) {
    if (error instanceof HclError) scope.budget.spend(STEPS_PER_FAILURE, expression.range);
    throw error;
  } finally {
    scope.budget.leave();
  }
}

function evaluateByKind(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case 'literal':
      return expression.value;
    case 'name':
      return evaluateTraversal(expression, [], scope);
    case 'traversal':
      return evaluateTraversal(expression.source, expression.steps, scope);
    case 'parentheses':
      return evaluate(expression.inner, scope);
    case 'tuple':
      return tuple(mapReportingAll(expression.items, (item) => evaluate(item, scope)));
    case 'object':
      return object(
        mapReportingAll(expression.entries, ({ key, value }) => [evaluateKey(key, scope), evaluate(value, scope)]),
      );
    case 'template':
      return mapReportingAll(expression.parts, (part) => interpolate(part, scope))
        .join('')
        .normalize();
    case 'repetition':
      return Array.from(rounds(expression.loop, scope), (round) => interpolate(expression.body, round)).join('');
    case 'for':
      return evaluateFor(expression, scope);
    case 'call':
      return evaluateCall(expression, scope);
    case 'unary':
      return evaluateUnary(expression, scope);
    case 'binary':
      return evaluateBinary(expression, scope);
    case 'conditional':
      return evaluateConditional(expression, scope);
  }
}

/** Like `map`, but carries on past a failure, so that all the mistakes of a list are reported together. */
export function mapReportingAll<Item, Result>(items: readonly Item[], work: (item: Item) => Result): Result[] {
  const results: Result[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const item of items) {
    const result = attempt(() => work(item));
    if (!(result instanceof HclError)) results.push(result);
    else if (diagnostics.push(...result.diagnostics) > MAX_DIAGNOSTICS) break;
  }
  if (results.length < items.length) throw new HclError(diagnostics);
  return results;
}

/** Evaluates, then converts with one of the `require` functions. `lead` opens the sentence if that fails. */
export function evaluateAs<Result>(
  require: (value: Value) => Result,
  expression: Expression,
  scope: Scope,
  [summary, lead]: readonly [summary: string, lead: string],
): Result {
  const value = evaluate(expression, scope);
  scope.budget.spendOn(value, expression.range);
  return explaining(
    () => require(value),
    (cause) => problem(expression.range, summary, `${lead}: ${cause}.`),
  );
}

function evaluateKey(key: Expression, scope: Scope): string {
  if (key.kind === 'traversal' && key.source.kind === 'name' && key.steps.every((step) => step.kind === 'attribute')) {
    const detail =
      'If this expression is intended to be a reference, wrap it in parentheses. ' +
      "If it's instead intended as a literal name containing periods, wrap it in quotes to create a string literal.";
    throw problem(key.range, 'Ambiguous attribute key', detail);
  }
  return evaluateAs(requireString, key, scope, ['Incorrect key type', "Can't use this value as a key"]);
}

function interpolate(part: Expression, scope: Scope): string {
  const value = evaluate(part, scope);
  scope.budget.spendOn(value, part.range);
  const text = asString(value);
  if (text !== undefined) return text;
  const detail =
    value === null
      ? 'The expression result is null. Cannot include a null value in a string template.'
      : `Cannot include the given value in a string template: string required, but have ${kindOf(value)}.`;
  throw problem(part.range, 'Invalid template interpolation value', detail);
}
