import { RE2JS, RE2JSException } from 're2js';
import { compare, remember } from '../../base/collections.ts';
import { patternsComplaint } from '../../base/pattern-limits.ts';
import type { Constraint } from '../../jobspec/types.ts';
import type { Node } from '../../model/nodes/node.ts';
import { meetsVersion } from './versions.ts';

/** A constraint or an affinity. */
export type Comparison = Pick<Constraint, 'LTarget' | 'Operand' | 'RTarget'>;

const NODE_FIELDS = new Map<string, (node: Node) => string>([
  ['${node.unique.id}', (node) => node.ID],
  ['${node.unique.name}', (node) => node.Name],
  ['${node.datacenter}', (node) => node.Datacenter],
  ['${node.class}', (node) => node.NodeClass],
  ['${node.pool}', (node) => node.NodePool],
]);

/** What one side of a comparison stands for on a node. It is either one whole reference or plain text. */
export function resolveTarget(target: string, node: Node): string | undefined {
  if (!target.startsWith('${')) return target;
  const [, source, key = ''] = /^\$\{(attr|meta)\.(.*)\}$/.exec(target) ?? [];
  if (!source) return NODE_FIELDS.get(target)?.(node);
  const values = (source === 'attr' ? node.Attributes : node.Meta) ?? {};
  return Object.hasOwn(values, key) ? values[key] : undefined;
}

type Operator = (left: string | undefined, right: string | undefined) => boolean;

const ifBothSet =
  (test: (left: string, right: string) => boolean): Operator =>
  (left, right) =>
    left !== undefined && right !== undefined && test(left, right);

const isNumber = (text: string): boolean => /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text);

const ordered = (test: (order: number) => boolean): Operator =>
  ifBothSet((left, right) =>
    test(isNumber(left) && isNumber(right) ? compare(Number(left), Number(right)) : compare(left, right)),
  );

export const members = (list: string): string[] => list.split(',').map((member) => member.trim());

function isMemberOf(list: string): (member: string) => boolean {
  const all = new Set(members(list));
  return (member) => all.has(member);
}

const equal = ifBothSet((left, right) => left === right);
const unequal: Operator = (left, right) => left !== right;
const containsAll = ifBothSet((left, right) => members(right).every(isMemberOf(left)));

const OPERATORS = new Map<string, Operator>([
  ['=', equal],
  ['==', equal],
  ['is', equal],
  ['!=', unequal],
  ['not', unequal],
  ['<', ordered((order) => order < 0)],
  ['<=', ordered((order) => order <= 0)],
  ['>', ordered((order) => order > 0)],
  ['>=', ordered((order) => order >= 0)],
  ['is_set', (left) => left !== undefined],
  ['is_not_set', (left) => left === undefined],
  ['version', ifBothSet((left, right) => meetsVersion(left, right, 'version'))],
  ['semver', ifBothSet((left, right) => meetsVersion(left, right, 'semver'))],
  ['set_contains', containsAll],
  ['set_contains_all', containsAll],
  ['set_contains_any', ifBothSet((left, right) => members(right).some(isMemberOf(left)))],
]);

/** A test of nodes. As in Nomad, no node passes an unknown operator or a malformed pattern. */
export function matcherFor(comparison: Comparison): (node: Node) => boolean {
  const { LTarget, Operand, RTarget } = comparison;
  const operator = Operand === 'regexp' ? regexpOperator(comparison) : OPERATORS.get(Operand);
  return (node) => operator?.(resolveTarget(LTarget, node), resolveTarget(RTarget, node)) ?? false;
}

/** By pattern and text. A job's own are asked again for each group, and a compiled pattern is too large to keep. */
const regexpAnswers = new WeakMap<Comparison, Map<string, Map<string, boolean>>>();

function regexpOperator(comparison: Comparison): Operator {
  const answers = remember(regexpAnswers, comparison, () => new Map());
  const compiled = new Map<string, RE2JS | undefined>();
  const matches = (text: string, pattern: string): boolean =>
    remember(compiled, pattern, () => compilePattern(pattern))
      ?.matcher(text)
      .find() ?? false;
  return ifBothSet((text, pattern) => {
    const byText = remember(answers, pattern, () => new Map());
    return remember(byText, text, () => matches(text, pattern));
  });
}

/** Undefined if it is malformed, or too large. */
export function compilePattern(pattern: string): RE2JS | undefined {
  if (patternsComplaint([pattern])) return undefined;
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    if (error instanceof RE2JSException) return undefined;
    throw error;
  }
}
