import { RE2JS } from 're2js';
import { messageOf } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import type { Affinity, Constraint, Spread } from '../types.ts';
import { error, type Finding, inEach, quote, repeats } from './finding.ts';

const COMPARISONS = ['=', '==', 'is', '!=', 'not', '<', '<=', '>', '>='];
const SETS = ['set_contains', 'set_contains_all', 'set_contains_any'];
const AFFINITY_OPERATORS = [...COMPARISONS, ...SETS, 'regexp', 'version', 'semver'];
const CONSTRAINT_OPERATORS = [...AFFINITY_OPERATORS, 'is_set', 'is_not_set', 'distinct_hosts', 'distinct_property'];

const VERSION_RANGE =
  /^\s*(=|!=|>|<|>=|<=|~>)?\s*v?\d+(\.\d+)*(-?[0-9A-Za-z~-]+(\.[0-9A-Za-z~-]+)*)?(\+[0-9A-Za-z~.-]+)?\s*$/;
/** Keeps the pattern above, which backtracks, away from long text. */
const LONGEST_VERSION_RANGE = 256;

const isVersionRange = (text: string, operator: string): boolean =>
  text.length <= LONGEST_VERSION_RANGE && VERSION_RANGE.test(text) && !(operator === 'semver' && text.includes('~>'));

function regexpComplaint(pattern: string): string | undefined {
  try {
    RE2JS.compile(pattern);
    return undefined;
  } catch (cause) {
    return `Regular expression failed to compile: ${messageOf(cause)}`;
  }
}

function valueComplaint({ Operand: operator, RTarget: value }: Constraint): string | false | undefined {
  if (operator === 'regexp') return regexpComplaint(value);
  if (operator === 'version' || operator === 'semver') {
    const isValid = value.split(',').every((range) => isVersionRange(range, operator));
    return !isValid && `${operator === 'semver' ? 'Semver' : 'Version'} constraint is invalid: ${quote(value)}`;
  }
  if (operator === 'distinct_property') {
    return (
      !/^(0*[1-9]\d*)?$/.test(value) && `Distinct Property must have an allowed count of 1 or greater: ${quote(value)}`
    );
  }
  if (operator === 'is_set' || operator === 'is_not_set') {
    return value !== '' && `Operator ${quote(operator)} does not support an RTarget (value)`;
  }
  return operator !== 'distinct_hosts' && value === '' && `Operator ${quote(operator)} requires an RTarget (value)`;
}

function checkComparison(comparison: Constraint, noun: string, operators: readonly string[]): Finding[] {
  const { Operand: operator, LTarget: attribute } = comparison;
  if (operator === '') return [error(`Missing ${noun} operand`, 'Operand')];
  if (!operators.includes(operator)) {
    return [error(`Unknown ${noun} type ${quote(operator)}.${didYouMean(operator, operators)}`, 'Operand')];
  }
  const complaint = valueComplaint(comparison);
  return [
    complaint && error(complaint, 'RTarget'),
    attribute === '' &&
      operator !== 'distinct_hosts' &&
      error(`No LTarget (attribute) provided but is required by ${noun}`),
  ];
}

const NODE_ATTRIBUTES = ['node.unique.id', 'node.unique.name', 'node.datacenter', 'node.class', 'node.pool'];

function checkAttribute({ LTarget: attribute }: Constraint): Finding {
  if (!attribute.startsWith('$')) return false;
  if (!attribute.startsWith('${')) return error(`attribute ${quote(attribute)} is missing an opening brace`, 'LTarget');
  if (!attribute.endsWith('}')) return error(`attribute ${quote(attribute)} is missing a closing brace`, 'LTarget');
  const name = attribute.slice(2, -1);
  const isKnown = /^(attr|meta|device)\./.test(name) || NODE_ATTRIBUTES.includes(name);
  return !isKnown && error(`unsupported attribute ${quote(attribute)}.${didYouMean(name, NODE_ATTRIBUTES)}`, 'LTarget');
}

interface Placed {
  readonly Constraints: readonly Constraint[] | null;
  readonly Affinities: readonly Affinity[] | null;
}

export const checkPlacement = (subject: Placed): Finding[] => [
  ...inEach(subject, 'Constraints', (each) => [
    ...checkComparison(each, 'constraint', CONSTRAINT_OPERATORS),
    each.Operand !== 'distinct_hosts' && checkAttribute(each),
  ]),
  ...inEach(subject, 'Affinities', (each) => checkComparison(each, 'affinity', AFFINITY_OPERATORS)),
];

export function checkSpread(spread: Spread): Finding[] {
  const isRepeated = repeats();
  const total = (spread.SpreadTarget ?? []).reduce((sum, { Percent }) => sum + Percent, 0);
  return [
    ...inEach(spread, 'SpreadTarget', ({ Value }) => [
      isRepeated(Value) && error(`Spread target value ${quote(Value)} already defined`),
    ]),
    total > 100 && error(`Sum of spread target percentages must not be greater than 100%; got ${total}%`),
  ];
}
