import { didYouMean } from '../../base/words.ts';
import { type Range, span, textOf } from '../diagnostic.ts';
import { type HclError, problem } from '../problems.ts';
import type { Expression, ExpressionOf, Step } from '../syntax.ts';
import { asExactNumber, asString, isMapping, isSequence, kindOf, list, object, tuple, type Value } from '../value.ts';
import { evaluate } from './evaluate.ts';
import { isNamespace, lookUp, type Namespace, namesIn, type Scope } from './scope.ts';

/** Suggesting a name means comparing with each, which a loop around `try` could make dear. */
const MAX_CANDIDATES = 200;
const NO_ELEMENT = 'The given key does not identify an element in this collection value';

export function evaluateTraversal(source: Expression, steps: readonly Step[], scope: Scope): Value {
  if (source.kind !== 'name') return follow(evaluate(source, scope), steps, scope);
  const root = lookUp(scope, source.name);
  if (root === undefined) return leaveForRunTime(source, steps, scope);
  if (!isNamespace(root)) return follow(root, steps, scope);
  const [first, ...rest] = steps;
  if (!first || first.kind === 'splat') return follow(wholeOf(root, source.range, scope), steps, scope);
  const name = first.kind === 'attribute' ? first.name : keyText(evaluateIndex(first.key, scope), first.range);
  const member = root.get(name, first.range);
  if (member === undefined) {
    const advice = suggestion(name, root.names()) || ` To declare it, add: ${root.declarationOf(name)}`;
    const detail = `The file declares no ${source.name}.${name}.${advice}`;
    throw problem(span(source.range, first.range), 'Unsupported attribute', detail);
  }
  return follow(member, rest, scope);
}

function wholeOf(namespace: Namespace, range: Range, scope: Scope): Value {
  const whole = object([...namespace.names()].map((name) => [name, namespace.get(name, range) ?? null]));
  scope.budget.spend(whole.entries.size, range);
  return whole;
}

/** Nomad's rule: an unknown name, with the constant steps after it, is text for the node to fill in. */
function leaveForRunTime(root: ExpressionOf<'name'>, steps: readonly Step[], scope: Scope): Value {
  if (scope.unknownNames === 'refuse') {
    if (!scope.bindings && !scope.functions)
      throw problem(root.range, 'Variables not allowed', 'Variables may not be used here.');
    throw problem(
      root.range,
      'Unknown variable',
      `There is no variable named "${root.name}".${didYouMean(root.name, namesIn(scope))}`,
    );
  }
  const computed = steps.find(
    (step) => step.kind === 'splat' || (step.kind === 'index' && step.key.kind !== 'literal'),
  );
  const constant = computed ? steps.slice(0, steps.indexOf(computed)) : steps;
  const range = span(root.range, (constant.at(-1) ?? root).range);
  if (computed?.kind === 'index') {
    const detail = `"${textOf(range)}" is not known until the task runs, so its index must be a constant.`;
    throw problem(computed.range, 'Invalid index', detail);
  }
  return follow(asInterpolation(range), steps.slice(constant.length), scope);
}

/** As in Nomad, spaces between a reference and the braces around it are kept. */
function asInterpolation(range: Range): string {
  const { text } = range.file;
  let { start, end } = range;
  while (text[start - 1] === ' ') start--;
  while (text[end] === ' ') end++;
  if (!text.endsWith('${', start)) return `\${${textOf(range)}}`;
  if (text[end] !== '}') end = range.end;
  return `\${${text.slice(start, end)}}`;
}

function follow(start: Value, steps: readonly Step[], scope: Scope): Value {
  let value = start;
  for (const step of steps) {
    scope.budget.spend(1, step.range);
    if (step.kind === 'attribute') value = attributeOf(value, step.name, step.range);
    else if (step.kind === 'index') value = elementOf(value, evaluateIndex(step.key, scope), step.range);
    else {
      // A splat takes a single value as a tuple of one, and null as an empty one.
      const { kind, items } = isSequence(value) ? value : tuple(value === null ? [] : [value]);
      scope.budget.spend(items.length, step.range);
      value = (kind === 'tuple' ? tuple : list)(items.map((item) => follow(item, step.each, scope)));
    }
  }
  return value;
}

function suggestion(name: string, names: Iterable<string>): string {
  const candidates: string[] = [];
  for (const candidate of names) if (candidates.push(candidate) >= MAX_CANDIDATES) break;
  return didYouMean(name, candidates);
}

function noAttribute(name: string, names: Iterable<string>, range: Range): HclError {
  const detail = `This object does not have an attribute named "${name}".${suggestion(name, names)}`;
  return problem(range, 'Unsupported attribute', detail);
}

function evaluateIndex(key: Expression, scope: Scope): Value {
  const value = evaluate(key, scope);
  scope.budget.spendOn(value, key.range);
  return value;
}

function attributeOf(value: Value, name: string, range: Range): Value {
  if (isMapping(value)) {
    const entry = value.entries.get(name);
    if (entry !== undefined) return entry;
    if (value.kind === 'map')
      throw problem(range, 'Missing map element', `This map does not have an element with the key "${name}".`);
    throw noAttribute(name, value.entries.keys(), range);
  }
  if (value === null) {
    throw problem(
      range,
      'Attempt to get attribute from null value',
      'This value is null, so it does not have any attributes.',
    );
  }
  const detail = isSequence(value)
    ? `Can't access attributes on a ${value.kind}. Use an index for one element, or [*] for all of them.`
    : `Can't access attributes on a primitive-typed value (${kindOf(value)}).`;
  throw problem(range, 'Unsupported attribute', detail);
}

function keyText(key: Value, range: Range): string {
  const text = asString(key);
  if (text === undefined)
    throw problem(range, 'Invalid index', `${NO_ELEMENT}: string required, but have ${kindOf(key)}.`);
  return text;
}

function elementOf(collection: Value, key: Value, range: Range): Value {
  const invalid = (detail: string): HclError => problem(range, 'Invalid index', detail);
  if (collection === null)
    throw problem(range, 'Attempt to index null value', 'This value is null, so it does not have any indices.');
  if (isMapping(collection)) {
    const name = keyText(key, range);
    const entry = collection.entries.get(name);
    if (entry === undefined) throw invalid(`${NO_ELEMENT}: there is no "${name}".`);
    return entry;
  }
  if (!isSequence(collection)) throw invalid('This value does not have any indices.');
  if (collection.kind === 'set')
    throw invalid('Elements of a set are identified only by their value, and have no index.');
  const index = asExactNumber(key);
  if (!index?.isInteger || index.sign < 0)
    throw invalid(`${NO_ELEMENT}: a whole number that is not negative is required.`);
  const item = collection.items[index.toNumber()];
  if (item === undefined)
    throw invalid(`${NO_ELEMENT}: the given index is greater than or equal to the length of the collection.`);
  return item;
}
