// The look-ups that a template will make, as far as its text tells.

import { Budget, MAX_DEPTH } from './budget.ts';
import { Fault, fail } from './error.ts';
import { type Context, callFunction } from './functions/define.ts';
import { FUNCTIONS, WAITING } from './functions/table.ts';
import type { Body, Branch, Pipeline, Template, Term } from './syntax.ts';
import { Dict, isTrue, Struct, type Value } from './value.ts';

/** A call of a function that holds its task until there is an answer. */
export interface ForeseenCall {
  readonly name: string;
  /** Undefined for each that is computed at run time. */
  readonly args: readonly (Value | undefined)[];
  /** Whether a render may pass it by. */
  readonly isConditional: boolean;
  /** The chains of fields that are read from its answer, such as `Data`, `data`, `password`. */
  readonly reads: (readonly string[])[];
}

/** A value, a part of a call's answer, or else nothing. */
interface Guess {
  readonly value?: Value;
  readonly call?: ForeseenCall;
  readonly fields?: readonly string[];
}

interface Scope {
  readonly dot: Guess;
  readonly variables: Map<string, { guess: Guess }>;
  readonly isConditional: boolean;
}

const ENVIRONMENT_READERS = ['env', 'envOrDefault', 'mustEnv'];
/** Definitions may call each other, and so multiply the work. */
const MAX_DEFINITION_VISITS = MAX_DEPTH;

/** `environment` holds only what is certain: a name that it lacks may yet be set. */
export function foreseeCalls(template: Template, environment: ReadonlyMap<string, string>): ForeseenCall[] {
  const calls: ForeseenCall[] = [];
  const context = closedContext();
  const entered = new Set<string>();
  let visits = 0;

  function guessCall(name: string, given: readonly Guess[], { isConditional }: Scope): Guess {
    const args = given.map(({ value }) => value);
    if (WAITING.includes(name)) {
      const call = { name, args, isConditional, reads: [] };
      calls.push(call);
      return { call };
    }
    if (ENVIRONMENT_READERS.includes(name)) return { value: environment.get(String(args[0])) };
    const [whole, ...keys] = given;
    if (name === 'index' && whole?.call)
      return keys.reduce((part, { value }) => (typeof value === 'string' ? fieldOf(part, value) : {}), whole);
    return args.every((arg) => arg !== undefined) ? { value: computed(name, args, context) } : {};
  }

  function guessTerm(term: Term, scope: Scope, operands: readonly Term[] = [], piped?: Guess): Guess {
    const isLazy = term.kind === 'function' && (term.name === 'and' || term.name === 'or');
    const given = operands.map((each, at) =>
      guessTerm(each, isLazy && at > 0 ? { ...scope, isConditional: true } : scope),
    );
    switch (term.kind) {
      case 'constant':
        return { value: term.value };
      case 'dot':
        return scope.dot;
      case 'variable':
        return scope.variables.get(term.name)?.guess ?? {};
      case 'group':
        return guessPipeline(term.pipeline, scope);
      case 'field':
        return fieldOf(guessTerm(term.of, scope), term.name);
      case 'function':
        return isLazy ? {} : guessCall(term.name, piped ? [...given, piped] : given, scope);
    }
  }

  function guessPipeline({ commands, variables, isAssignment }: Pipeline, scope: Scope): Guess {
    let piped: Guess | undefined;
    for (const { head, operands } of commands) piped = guessTerm(head, scope, operands, piped);
    const guess = piped ?? {};
    for (const name of variables) {
      const assigned = isAssignment ? scope.variables.get(name) : undefined;
      if (assigned) assigned.guess = scope.isConditional ? {} : guess;
      else scope.variables.set(name, { guess });
    }
    return guess;
  }

  function visitBranch({ kind, pipeline, body, otherwise }: Branch, outer: Scope): void {
    const scope = { ...outer, variables: new Map(outer.variables) };
    const perhaps = (dot: Guess): Scope => ({ dot, variables: new Map(scope.variables), isConditional: true });
    const guess = guessPipeline(pipeline, scope);
    const dot = kind === 'if' ? scope.dot : kind === 'with' ? guess : {};
    if (kind === 'range') for (const name of pipeline.variables) scope.variables.set(name, { guess: {} });
    const truth = kind === 'range' ? undefined : truthOf(guess);
    if (truth !== false) visitBody(body, truth ? { ...scope, dot } : perhaps(dot));
    if (truth !== true) visitBody(otherwise, truth === false ? scope : perhaps(scope.dot));
  }

  function visitDefinition(name: string, dot: Guess, { isConditional }: Scope): void {
    if (entered.has(name) || ++visits > MAX_DEFINITION_VISITS) return;
    entered.add(name);
    visitBody(template.definitions.get(name) ?? [], {
      dot,
      variables: new Map([['$', { guess: dot }]]),
      isConditional,
    });
    entered.delete(name);
  }

  function visitBody(body: Body, scope: Scope): void {
    for (const statement of body) {
      if ('body' in statement) visitBranch(statement, scope);
      else if (statement.kind === 'action') guessPipeline(statement.pipeline, scope);
      else if (statement.kind === 'template')
        visitDefinition(statement.name, statement.pipeline ? guessPipeline(statement.pipeline, scope) : {}, scope);
    }
  }

  visitBody(template.body, { dot: {}, variables: new Map(), isConditional: false });
  return calls;
}

function truthOf({ value, call, fields }: Guess): boolean | undefined {
  if (value !== undefined) return isTrue(value);
  // Once they have been waited for, these are never empty.
  return call && !fields && ['nomadVar', 'secret', 'pkiCert'].includes(call.name) ? true : undefined;
}

function fieldOf({ call, fields = [] }: Guess, name: string): Guess {
  call?.reads.push([...fields, name]);
  return call ? { call, fields: [...fields, name] } : {};
}

/** Undefined if the function asks anything of the world, fails, or gives a map, which may be changed later. */
function computed(name: string, args: readonly Value[], context: Context): Value | undefined {
  const target = FUNCTIONS.get(name);
  try {
    const value = target && callFunction(name, target, args, context);
    return value instanceof Dict || value instanceof Struct ? undefined : value;
  } catch (error) {
    if (error instanceof Fault || error instanceof RangeError) return undefined;
    throw error;
  }
}

function closedContext(): Context {
  const refuse = (): never => fail('only a render can tell');
  return {
    budget: new Budget(() => 0),
    scratch: new Dict(),
    execute: refuse,
    waitFor: refuse,
    get source() {
      return refuse();
    },
  };
}
