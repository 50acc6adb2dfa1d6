import { RE2JS, RE2JSException } from 're2js';
import { isObject } from '../base/collections.ts';
import { parseBool } from '../base/words.ts';
import { cannotFilter, describe, type Selected } from './select.ts';
import type { Operator } from './syntax.ts';

type Test = (field: Selected) => boolean;

const NUMBER = /^[+-]?(?:0[xob][\da-f]+|(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)$/i;

/** A value that is not there is empty and nil, and equals, contains and matches nothing. */
export function compileOperator(operator: Operator, operand: string): Test {
  const test = OPERATORS[operator](operand);
  const whenAbsent = operator === 'empty' || operator === 'nil';
  return (field) => (field.value === null || field.value === undefined ? whenAbsent : test(field));
}

const OPERATORS: Readonly<Record<Operator, (operand: string) => Test>> = {
  equals: (operand) => (field) => field.value === readAs(field, operand),
  contains: (operand) => (field) => contains(field, operand),
  matches,
  empty: () => isEmpty,
  nil: () => (field) => {
    if (typeof field.value === 'object') return false;
    throw cannotFilter(`${describe(field)}, which is never nil.`);
  },
};

/** The operand, as a value of the field's type. */
function readAs(field: Selected, operand: string): string | number | boolean {
  const { value } = field;
  if (typeof value === 'string') return operand;
  const asBool = typeof value === 'boolean' ? parseBool(operand) : undefined;
  if (asBool !== undefined) return asBool;
  if (typeof value === 'number' && NUMBER.test(operand)) {
    const size = Number(operand.replace(/^[+-]/, '').replace(/^0(?=[0-7]+$)/, '0o'));
    return operand.startsWith('-') ? -size : size;
  }
  const advice = Array.isArray(value)
    ? `To look among its items, write: "${operand}" in ${field.path.join('.')}`
    : undefined;
  throw cannotFilter(`${describe(field)}, and cannot be compared with "${operand}".`, advice);
}

function contains(field: Selected, operand: string): boolean {
  const { value, path } = field;
  if (typeof value === 'string') return value.includes(operand);
  if (isObject(value)) return Object.hasOwn(value, operand);
  if (!Array.isArray(value))
    throw cannotFilter(`${describe(field)}, but "in" and "contains" need a list, a map or a string.`);
  // A driver's config may mix types in one list. Then an item of another type is merely not equal.
  const isMixed = value.some((item) => typeof item !== typeof value[0]);
  return value.some((item: unknown, index) =>
    isMixed ? String(item) === operand : item === readAs({ value: item, path: [...path, String(index)] }, operand),
  );
}

function matches(pattern: string): Test {
  const regex = compileRegex(pattern);
  return (field) => {
    if (typeof field.value === 'string') return regex.test(field.value);
    const advice = Array.isArray(field.value)
      ? `To match its items, write: any ${field.path.join('.')} as item { item matches ... }`
      : undefined;
    throw cannotFilter(`${describe(field)}, but "matches" needs a string.`, advice);
  };
}

function compileRegex(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw error instanceof RE2JSException
      ? cannotFilter(`"${pattern}" is not a regular expression.`, error.message)
      : error;
  }
}

function isEmpty(field: Selected): boolean {
  const { value } = field;
  if (typeof value === 'string' || Array.isArray(value)) return value.length === 0;
  if (isObject(value)) return Object.keys(value).length === 0;
  throw cannotFilter(`${describe(field)}, but "is empty" needs a list, a map or a string.`);
}
