import { requireBool, requireString } from '../convert.ts';
import { HclNumber } from '../number.ts';
import { problem } from '../problems.ts';
import type { ExpressionOf, Loop } from '../syntax.ts';
import { isMapping, isSequence, kindOf, object, tuple, type Value } from '../value.ts';
import { evaluate, evaluateAs } from './evaluate.ts';
import { bind, type Scope } from './scope.ts';

const CONDITION = ["Invalid 'for' condition", "The 'if' clause value is invalid"] as const;
const KEY = ['Invalid object key', 'The key expression produced an invalid result'] as const;

/** The keys and values that a loop sees, or nothing if this is no collection. A set's items are their own keys. */
export function pairsOf(collection: Value): (readonly [Value, Value])[] | undefined {
  if (isMapping(collection)) return [...collection.entries];
  if (!isSequence(collection)) return undefined;
  return collection.items.map((item, index) => [collection.kind === 'set' ? item : HclNumber.of(index), item]);
}

/** A scope for each round of a loop. */
export function* rounds({ keyName, valueName, collection }: Loop, scope: Scope): Generator<Scope> {
  const value = evaluate(collection, scope);
  const pairs = pairsOf(value);
  if (!pairs) {
    const summary = value === null ? 'Iteration over null value' : 'Iteration over non-iterable value';
    throw problem(
      collection.range,
      summary,
      `A value of type ${kindOf(value)} cannot be used as the collection in a 'for' expression.`,
    );
  }
  scope.budget.spend(pairs.length, collection.range);
  for (const [key, item] of pairs) yield bind(keyName ? bind(scope, keyName, key) : scope, valueName, item);
}

export function evaluateFor({ loop, key, value, isGrouped, condition }: ExpressionOf<'for'>, scope: Scope): Value {
  const items: Value[] = [];
  const groups = new Map<string, Value[]>();
  for (const round of rounds(loop, scope)) {
    if (condition && !evaluateAs(requireBool, condition, round, CONDITION)) continue;
    if (!key) {
      items.push(evaluate(value, round));
      continue;
    }
    const name = evaluateAs(requireString, key, round, KEY);
    const group = groups.get(name) ?? [];
    if (group.length > 0 && !isGrouped) {
      const detail =
        `Two different items produced the key "${name}" in this 'for' expression. If duplicates are expected, ` +
        'use the ellipsis (...) after the value expression to enable grouping by key.';
      throw problem(key.range, 'Duplicate object key', detail);
    }
    group.push(evaluate(value, round));
    groups.set(name, group);
  }
  return key
    ? object([...groups].map(([name, group]) => [name, isGrouped ? tuple(group) : (group[0] ?? null)]))
    : tuple(items);
}
