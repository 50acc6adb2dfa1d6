import { isObject } from '../base/collections.ts';
import { patternsComplaint } from '../base/pattern-limits.ts';
import { compileOperator } from './operators.ts';
import { parseFilter } from './parse.ts';
import { cannotFilter, describe, type Selected, stepInto, unknownField } from './select.ts';
import type { Condition, Quantifier, Selector } from './syntax.ts';

/** Loops within loops multiply, and the agent has one thread. */
const MAX_STEPS_PER_RECORD = 100_000;
/** Each step copies the path so far. */
const MAX_SELECTOR_PARTS = 100;

export interface FilterOptions {
  /** Values for the top-level fields that a record's JSON leaves out when they are empty. */
  readonly defaults?: Readonly<Record<string, unknown>>;
}

interface Context {
  /** A top-level field, or a variable of an enclosing `any` or `all`. */
  lookUp(name: string): Selected;
  countStep(): void;
}

type Predicate = (context: Context) => boolean;

/**
 * Turns a `-filter` expression into a test for JSON records. Bad syntax throws a `UserError` at once; an unknown field,
 * or an operator that does not suit its field, throws one from the test.
 */
export function compileFilter(expression: string, { defaults = {} }: FilterOptions = {}): (record: unknown) => boolean {
  const condition = parseFilter(expression);
  const complaint = patternsComplaint(patternsIn(condition));
  if (complaint) throw cannotFilter(`${complaint}.`);
  const predicate = compile(condition);
  return (record) => predicate(contextFor(isObject(record) ? record : {}, defaults));
}

function patternsIn(condition: Condition): string[] {
  if (condition.kind === 'match') return condition.operator === 'matches' ? [condition.operand] : [];
  if (condition.kind === 'not') return patternsIn(condition.operand);
  return 'body' in condition ? patternsIn(condition.body) : condition.operands.flatMap(patternsIn);
}

function contextFor(record: Readonly<Record<string, unknown>>, defaults: Readonly<Record<string, unknown>>): Context {
  let steps = 0;
  return {
    lookUp(name: string): Selected {
      const holders = [record, defaults].filter((holder) => Object.hasOwn(holder, name));
      if (holders.length === 0) throw unknownField([name], Object.keys({ ...defaults, ...record }));
      return { value: holders[0]?.[name] ?? holders[1]?.[name], path: [name] };
    },
    countStep(): void {
      if (++steps > MAX_STEPS_PER_RECORD) {
        throw cannotFilter(`one record takes over ${MAX_STEPS_PER_RECORD} comparisons and rounds of "any" and "all".`);
      }
    },
  };
}

function compile(condition: Condition): Predicate {
  if ('selector' in condition && condition.selector.length > MAX_SELECTOR_PARTS)
    throw cannotFilter(`a selector may have ${MAX_SELECTOR_PARTS} parts at most.`);
  switch (condition.kind) {
    case 'match': {
      const test = compileOperator(condition.operator, condition.operand);
      return (context) => test(select(condition.selector, context));
    }
    case 'not': {
      const operand = compile(condition.operand);
      return (context) => !operand(context);
    }
    case 'and':
    case 'or': {
      const operands = condition.operands.map(compile);
      const method = condition.kind === 'and' ? 'every' : 'some';
      return (context) => operands[method]((operand) => operand(context));
    }
    case 'any':
    case 'all':
      return compileQuantifier(condition);
  }
}

function select([root = '', ...steps]: Selector, context: Context): Selected {
  context.countStep();
  return steps.reduce(stepInto, context.lookUp(root));
}

function compileQuantifier({ kind, selector, names, body }: Quantifier): Predicate {
  const test = compile(body);
  return (context) => {
    const collection = select(selector, context);
    const isList = Array.isArray(collection.value);
    const holdsFor = (key: string): boolean => {
      context.countStep();
      const item = stepInto(collection, key);
      const position = { value: isList ? Number(key) : key, path: names.slice(0, 1) };
      const bound = isList && names.length === 1 ? [item] : [position, item];
      return test({ ...context, lookUp: (name) => bound[names.indexOf(name)] ?? context.lookUp(name) });
    };
    return kind === 'any' ? keysOf(collection).some(holdsFor) : keysOf(collection).every(holdsFor);
  };
}

function keysOf(collection: Selected): string[] {
  const value = collection.value ?? [];
  if (typeof value !== 'object')
    throw cannotFilter(`${describe(collection)}, but "any" and "all" need a list or a map.`);
  return Object.keys(value);
}
