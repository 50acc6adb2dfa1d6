import type { Range } from '../diagnostic.ts';
import type { FunctionTable } from '../functions/define.ts';
import type { Value } from '../value.ts';
import type { Budget } from './budget.ts';

/** A root such as `var` or `local`, whose members are worked out when first used and fail one by one. */
export interface Namespace {
  readonly kind: 'namespace';
  names(): Iterable<string>;
  get(name: string, usedAt: Range): Value | undefined;
  /** What a file would say to have a member of this name. */
  declarationOf(name: string): string;
}

interface Binding {
  readonly name: string;
  readonly value: Value | Namespace;
  readonly outer: Binding | undefined;
}

/** What an expression can see. */
export interface Scope {
  readonly budget: Budget;
  readonly bindings: Binding | undefined;
  /** Undefined where functions may not be called. */
  readonly functions: FunctionTable | undefined;
  readonly unknownNames: 'keep' | 'refuse';
}

/** For values that may use no names and no functions, such as a variable's default. */
export const constantScope = (budget: Budget): Scope => ({
  budget,
  bindings: undefined,
  functions: undefined,
  unknownNames: 'refuse',
});

export const bind = (scope: Scope, name: string, value: Value | Namespace): Scope => ({
  ...scope,
  bindings: { name, value, outer: scope.bindings },
});

export function lookUp(scope: Scope, name: string): Value | Namespace | undefined {
  let binding = scope.bindings;
  while (binding && binding.name !== name) binding = binding.outer;
  return binding?.value;
}

export function namesIn(scope: Scope): string[] {
  const names: string[] = [];
  for (let binding = scope.bindings; binding; binding = binding.outer) names.push(binding.name);
  return names;
}

export const isNamespace = (value: Value | Namespace): value is Namespace =>
  typeof value === 'object' && value?.kind === 'namespace';
