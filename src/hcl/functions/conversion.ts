import { convert } from '../convert.ts';
import { attempt, HclError } from '../problems.ts';
import { readType } from '../type-expression.ts';
import { ValueError } from '../value-error.ts';
import type { FunctionFamily } from './define.ts';

export const conversionFunctions: FunctionFamily = {
  can: {
    runOnSyntax([expression, extra], evaluate) {
      if (!expression || extra) throw new ValueError('exactly one argument is required');
      return !(outcomeOf(() => evaluate(expression)) instanceof HclError);
    },
  },
  convert: {
    runOnSyntax([value, type, extra], evaluate) {
      if (!value || !type || extra) throw new ValueError('two arguments are required, a value and a type');
      return convert(evaluate(value), readType(type, 'constraint'));
    },
  },
  try: {
    runOnSyntax(expressions, evaluate) {
      if (expressions.length === 0) throw new ValueError('at least one argument is required');
      const summaries = new Set<string>();
      for (const expression of expressions) {
        const outcome = outcomeOf(() => evaluate(expression));
        if (!(outcome instanceof HclError)) return outcome;
        for (const { summary } of outcome.diagnostics) summaries.add(summary);
      }
      throw new ValueError(`no expression succeeded (${[...summaries].join('; ')})`);
    },
  },
};

/** A failure that was reported elsewhere, as that of an unset variable is, says nothing about this expression. */
function outcomeOf<Result>(work: () => Result): Result | HclError {
  const outcome = attempt(work);
  if (outcome instanceof HclError && outcome.diagnostics.length === 0) throw outcome;
  return outcome;
}
