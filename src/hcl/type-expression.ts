import { compare } from '../base/collections.ts';
import { didYouMean } from '../base/words.ts';
import { problem } from './problems.ts';
import type { Expression, ExpressionOf } from './syntax.ts';
import type { Type } from './type.ts';

const INVALID = 'Invalid type specification';
const PRIMITIVES = ['string', 'number', 'bool'] as const;
const CONSTRUCTORS = ['list', 'set', 'map', 'object', 'tuple'] as const;

/** Reads `list(string)` and the like. A `constraint` may hold `any`; an `exact` type may not. */
export function readType(expression: Expression, use: 'exact' | 'constraint'): Type {
  if (expression.kind === 'name') return readKeyword(expression, use);
  if (expression.kind === 'call') return readConstructor(expression, use);
  const detail =
    'A type specification is either a primitive type keyword (bool, number, string) ' +
    'or a complex type constructor call, like list(string).';
  throw problem(expression.range, INVALID, detail);
}

const needsArgument = (name: string): string =>
  `The ${name} type constructor requires one argument specifying the ${name === 'object' ? 'attribute types' : 'element type'}.`;

function readKeyword({ name, range }: ExpressionOf<'name'>, use: 'exact' | 'constraint'): Type {
  const kind = PRIMITIVES.find((primitive) => primitive === name);
  if (kind) return { kind };
  if (name === 'any') {
    if (use === 'constraint') return { kind: 'any' };
    throw problem(
      range,
      INVALID,
      'The keyword "any" cannot be used in this type specification: an exact type is required.',
    );
  }
  if (CONSTRUCTORS.some((known) => known === name)) throw problem(range, INVALID, needsArgument(name));
  throw problem(
    range,
    INVALID,
    `The keyword "${name}" is not a valid type specification.${didYouMean(name, PRIMITIVES)}`,
  );
}

function readConstructor({ name, nameRange, args, range }: ExpressionOf<'call'>, use: 'exact' | 'constraint'): Type {
  const kind = CONSTRUCTORS.find((known) => known === name);
  if (!kind) {
    throw problem(
      nameRange,
      INVALID,
      `Keyword "${name}" is not a valid type constructor.${didYouMean(name, CONSTRUCTORS)}`,
    );
  }
  const [argument] = args;
  if (!argument || args.length > 1) throw problem(range, INVALID, needsArgument(name));
  if (kind === 'tuple') {
    if (argument.kind !== 'tuple')
      throw problem(argument.range, INVALID, 'Tuple type constructor requires a list of element types.');
    return { kind, elements: argument.items.map((item) => readType(item, use)) };
  }
  if (kind !== 'object') return { kind, element: readType(argument, use) };
  const detail =
    'Object type constructor requires a map whose keys are attribute names and whose values are their types.';
  if (argument.kind !== 'object') throw problem(argument.range, INVALID, detail);
  const attributes = argument.entries.map(({ key, value }): [string, Type] => {
    if (key.kind !== 'literal' || typeof key.value !== 'string') throw problem(key.range, INVALID, detail);
    return [key.value, readType(value, use)];
  });
  return { kind, attributes: new Map(attributes.sort(([a], [b]) => compare(a, b))) };
}
