import { plural } from '../../base/words.ts';
import type { Budget } from '../budget.ts';
import { Fault, fail } from '../error.ts';
import type { Missing } from '../missing.ts';
import type { TemplateSource } from '../source.ts';
import { Dict, describe, isList, type List, type Value } from '../value.ts';

/** What a function can reach of the render that calls it. */
export interface Context {
  readonly source: TemplateSource;
  readonly budget: Budget;
  readonly scratch: Dict;
  /** Renders what a `define` names. */
  execute(name: string, dot: Value): string;
  /** Keeps the render from succeeding until this exists. */
  waitFor(missing: Missing): void;
}

export interface Parameter<Read> {
  readonly expected: string;
  /** Undefined if the value does not suit. It pays for a pass over the value, so that most functions need not. */
  read(value: Value, budget: Budget): Read | undefined;
  readonly count?: 'optional' | 'rest';
}

export interface TemplateFunction {
  readonly parameters: readonly Parameter<unknown>[];
  run(...args: unknown[]): Value;
}

export type Functions = Readonly<Record<string, TemplateFunction>>;

type Arguments<Parameters> = { [At in keyof Parameters]: Parameters[At] extends Parameter<infer Read> ? Read : never };

/** `run` gets one argument for each parameter, and then the context. */
export const fn = <const Parameters extends readonly Parameter<unknown>[]>(
  parameters: Parameters,
  run: (...args: [...Arguments<Parameters>, Context]) => Value,
): TemplateFunction => ({ parameters, run: run as TemplateFunction['run'] });

/** A name that Nomad knows, so that a file with it is valid, but that fails when it is called. */
export const unavailable = (names: readonly string[], why: string): Functions =>
  Object.fromEntries(names.map((name) => [name, fn([rest(any)], () => fail(why))]));

function parameter<Read extends Value>(
  expected: string,
  suits: (value: Value) => value is Read,
  pay?: (value: Read, budget: Budget) => void,
): Parameter<Read> {
  return {
    expected,
    read(value, budget) {
      if (!suits(value)) return undefined;
      pay?.(value, budget);
      return value;
    },
  };
}

const isAnything = (_: Value): _ is Value => true;
const isText = (value: Value): value is string => typeof value === 'string';
const isDict = (value: Value): value is Dict => value instanceof Dict;
const payInFull = (value: Value, budget: Budget): void => budget.spendOnWhole(value);

/** Any value, which the function passes on without looking inside. */
export const any = parameter('a value', isAnything);
/** Any value, all of which the function may visit. */
export const data = parameter('a value', isAnything, payInFull);
export const bool = parameter('a bool', (value) => typeof value === 'boolean');
export const numeric = parameter('a number', (value) => typeof value === 'bigint' || typeof value === 'number');
export const text = parameter('a string', isText, (value, budget) => budget.spendOnText(value.length));
export const list = parameter('a list', isList, (value, budget) => budget.spend(value.length / 4));
export const texts = parameter(
  'a list of strings',
  (value): value is readonly string[] => isList(value) && value.every(isText),
  payInFull,
);
export const dict = parameter('a map', isDict);
export const wholeDict = parameter('a map', isDict, payInFull);

/** A count or a position. */
export const int: Parameter<number> = {
  expected: 'an integer',
  read: (value) => (typeof value === 'bigint' || Number.isInteger(value) ? Number(value) : undefined),
};

export const optional = <Read>(each: Parameter<Read>): Parameter<Read | undefined> => ({ ...each, count: 'optional' });

export const rest = <Read>(each: Parameter<Read>): Parameter<Read[]> =>
  ({ ...each, count: 'rest' }) as Parameter<unknown> as Parameter<Read[]>;

export function callFunction(name: string, target: TemplateFunction, values: List, context: Context): Value {
  try {
    const result = target.run(...readArguments(target.parameters, values, context.budget), context);
    if (isText(result)) context.budget.spendOnText(result.length);
    return result;
  } catch (error) {
    if (error instanceof Fault && !error.message.startsWith(`${name}: `)) error.message = `${name}: ${error.message}`;
    throw error;
  }
}

function readArguments(parameters: readonly Parameter<unknown>[], values: List, budget: Budget): unknown[] {
  const least = parameters.filter(({ count }) => !count).length;
  const most = parameters.at(-1)?.count === 'rest' ? Infinity : parameters.length;
  if (values.length < least || values.length > most) {
    const bound = least === most ? '' : values.length < least ? 'at least ' : 'at most ';
    fail(`takes ${bound}${plural(values.length < least ? least : most, 'argument')}, but was given ${values.length}`);
  }
  return parameters.map(({ expected, read, count }, first) => {
    const readOne = (value: Value, at: number): unknown => {
      const result = read(value, budget);
      return result === undefined ? fail(`argument ${at + 1} must be ${expected}, but is ${describe(value)}`) : result;
    };
    if (count === 'rest') return values.slice(first).map((value, at) => readOne(value, first + at));
    const value = values[first];
    return value === undefined ? undefined : readOne(value, first);
  });
}
