import { attr, block, label, many, shorthand } from '../fields.ts';
import { integerIn, text } from '../kinds.ts';
import { between, must, present } from '../rules.ts';

const weight = integerIn(-128, 127);

const comparison = {
  LTarget: attr('attribute', text),
  RTarget: attr('value', text),
  Operand: attr('operator', text),
};

/** `regexp = "a.*"` is short for `operator = "regexp"` with `value = "a.*"`. */
const operator = (name: string) => shorthand(attr(name, text, { default: null }));
const operators = {
  version: operator('version'),
  semver: operator('semver'),
  regexp: operator('regexp'),
  set_contains: operator('set_contains'),
  set_contains_all: operator('set_contains_all'),
  set_contains_any: operator('set_contains_any'),
};

type Comparison = Readonly<Record<keyof typeof comparison | keyof typeof operators, string | null>>;

function expandOperator<Given extends Comparison>(given: Given): Given {
  const name = (Object.keys(operators) as (keyof typeof operators)[]).findLast((each) => given[each] !== null);
  return name ? { ...given, Operand: name, RTarget: given[name] } : { ...given, Operand: given.Operand || '=' };
}

export const constraint = block(
  {
    ...comparison,
    ...operators,
    distinct_hosts: operator('distinct_hosts'),
    distinct_property: operator('distinct_property'),
  },
  (given) => {
    if (given.distinct_property) return { ...given, Operand: 'distinct_property', LTarget: given.distinct_property };
    if (given.distinct_hosts) return { ...given, Operand: 'distinct_hosts', RTarget: given.distinct_hosts };
    return expandOperator(given);
  },
);

export const affinity = block(
  {
    ...comparison,
    ...operators,
    Weight: attr('weight', weight, {
      default: 50,
      check: must(
        (value) => value !== 0 && Math.abs(value) <= 100,
        (value) => (value ? 'Affinity weight must be within the range [-100,100]' : 'Affinity weight cannot be zero'),
      ),
    }),
  },
  expandOperator,
);

const spreadTarget = block(
  {
    Value: label(),
    Percent: attr('percent', integerIn(0, 255)),
    value: shorthand(attr('value', text)),
  },
  (given) => ({ ...given, Value: given.value || given.Value }),
);

export const spread = block({
  Attribute: attr('attribute', text, { check: present('Missing spread attribute') }),
  Weight: attr('weight', weight, {
    default: 50,
    check: between(1, 100, 'Spread block must have a positive weight from 0 to 100'),
  }),
  SpreadTarget: many('target', spreadTarget),
});
