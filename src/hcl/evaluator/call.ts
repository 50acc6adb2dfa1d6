import { didYouMean } from '../../base/words.ts';
import type { Range } from '../diagnostic.ts';
import type { ValueFunction } from '../functions/define.ts';
import { explaining, type HclError, problem } from '../problems.ts';
import type { ExpressionOf } from '../syntax.ts';
import { isSequence, type Value } from '../value.ts';
import { evaluate, mapReportingAll } from './evaluate.ts';
import type { Scope } from './scope.ts';

const STEPS_PER_CALL = 8;

interface Argument {
  readonly value: Value;
  readonly range: Range;
}

export function evaluateCall(call: ExpressionOf<'call'>, scope: Scope): Value {
  const { name, nameRange, range } = call;
  if (!scope.functions) throw problem(range, 'Function calls not allowed', 'Functions may not be called here.');
  const definition = scope.functions.get(name);
  if (!definition) {
    const detail = `There is no function named "${name}".${didYouMean(name, scope.functions.keys())}`;
    throw problem(nameRange, 'Call to unknown function', detail);
  }
  const failed = (cause: string): HclError =>
    problem(range, 'Error in function call', `Call to function "${name}" failed: ${cause}.`);
  let result: Value;
  if ('runOnSyntax' in definition) {
    if (call.expandsLast) throw failed('its arguments cannot be expanded with "..."');
    result = explaining(() => definition.runOnSyntax(call.args, (argument) => evaluate(argument, scope)), failed);
  } else {
    const args = evaluateArguments(call, scope);
    if (!definition.onlyLooksUp) for (const argument of args) scope.budget.spendOn(argument.value, range);
    const inputs = readArguments(definition, args, call);
    const spend = (steps: number): void => scope.budget.spend(steps, range);
    result = explaining(() => {
      spend(definition.steps?.(inputs) ?? STEPS_PER_CALL);
      return definition.run(inputs, spend);
    }, failed);
  }
  scope.budget.spendOn(result, range);
  return typeof result === 'string' ? result.normalize() : result;
}

function evaluateArguments({ args, expandsLast }: ExpressionOf<'call'>, scope: Scope): Argument[] {
  const evaluated = mapReportingAll(args, (argument) => ({ value: evaluate(argument, scope), range: argument.range }));
  const last = expandsLast ? evaluated.pop() : undefined;
  if (!last) return evaluated;
  if (!isSequence(last.value)) {
    const detail = 'The expanding argument (indicated by ...) must be of a tuple, list, or set type.';
    throw problem(last.range, 'Invalid expanding argument value', detail);
  }
  return [...evaluated, ...last.value.items.map((value) => ({ value, range: last.range }))];
}

function readArguments(
  { parameters, rest }: ValueFunction,
  args: readonly Argument[],
  call: ExpressionOf<'call'>,
): unknown[] {
  const expects = `Function "${call.name}" expects`;
  const missing = parameters[args.length];
  if (missing) {
    const detail = `${expects} ${rest ? 'at least ' : ''}${parameters.length} argument(s). Missing value for "${missing.name}".`;
    throw problem(call.range, 'Not enough function arguments', detail);
  }
  return args.map(({ value, range }, index) => {
    const parameter = parameters[index] ?? rest;
    if (!parameter)
      throw problem(range, 'Too many function arguments', `${expects} only ${parameters.length} argument(s).`);
    return explaining(
      () => parameter.read(value),
      (cause) =>
        problem(range, 'Invalid function argument', `Invalid value for "${parameter.name}" parameter: ${cause}.`),
    );
  });
}
