import type { Expression } from '../syntax.ts';
import type { Value } from '../value.ts';

export interface Parameter<Input> {
  readonly name: string;
  /** Converts an argument, or throws `ValueError`. */
  read(value: Value): Input;
}

/** Charges steps to the reading's budget, and throws once that is spent. */
export type Spend = (steps: number) => void;

export interface ValueFunction {
  readonly parameters: readonly Parameter<unknown>[];
  /** Reads any further arguments. */
  readonly rest?: Parameter<unknown>;
  /** Its cost does not grow with its arguments, so a loop may call it on a large collection. */
  readonly onlyLooksUp?: boolean;
  /** What a call costs of the budget, beyond the size of its arguments and result, if that is more than usual. */
  steps?(inputs: readonly unknown[]): number;
  /** Takes what the parameters have read. Throws `ValueError`. */
  run(inputs: readonly unknown[], spend: Spend): Value;
}

/** Decides for itself whether and how its arguments are evaluated, as `try` does. */
export interface SyntaxFunction {
  runOnSyntax(args: readonly Expression[], evaluate: (expression: Expression) => Value): Value;
}

export type HclFunction = ValueFunction | SyntaxFunction;
export type FunctionFamily = Readonly<Record<string, HclFunction>>;
export type FunctionTable = ReadonlyMap<string, HclFunction>;

type ParametersFor<Inputs> = { readonly [Index in keyof Inputs]: Parameter<Inputs[Index]> };

export const fixed = <Inputs extends unknown[]>(
  parameters: readonly [...ParametersFor<Inputs>],
  run: (...inputs: NoInfer<Inputs>) => Value,
): ValueFunction => ({ parameters, run: (inputs) => run(...(inputs as Inputs)) });

/** For a function whose cost shows only as it works. */
export const metered = <Inputs extends unknown[]>(
  parameters: readonly [...ParametersFor<Inputs>],
  run: (...inputs: NoInfer<[...Inputs, Spend]>) => Value,
): ValueFunction => ({ parameters, run: (inputs, spend) => run(...(inputs as Inputs), spend) });

/** The further arguments come as one array, since there may be more than a JavaScript call can take. */
export const variadic = <Inputs extends unknown[], Rest>(
  parameters: readonly [...ParametersFor<Inputs>],
  rest: Parameter<Rest>,
  run: (...inputs: NoInfer<[...Inputs, Rest[]]>) => Value,
): ValueFunction => ({
  parameters,
  rest,
  run: (inputs) => run(...(inputs.slice(0, parameters.length) as Inputs), inputs.slice(parameters.length) as Rest[]),
});

export const lookingUp = (definition: ValueFunction): ValueFunction => ({ ...definition, onlyLooksUp: true });
