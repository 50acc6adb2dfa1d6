import { attr, block, type Contents, label, many, shorthand } from '../fields.ts';
import { bool, integerIn, text } from '../kinds.ts';
import { between, must, present } from '../rules.ts';

const weight = integerIn(-128, 127);

const comparison = {
  LTarget: attr('attribute', text),
  RTarget: attr('value', text),
  Operand: attr('operator', text),
};

/** `regexp = "a.*"` is short for `operator = "regexp"` with `value = "a.*"`. */
const operator = (name: string) => shorthand(attr(name, text));
const operators = {
  version: operator('version'),
  semver: operator('semver'),
  regexp: operator('regexp'),
  set_contains: operator('set_contains'),
};
const affinityOperators = {
  ...operators,
  set_contains_all: operator('set_contains_all'),
  set_contains_any: operator('set_contains_any'),
};
const notAnOperator = (name: string) => shorthand(attr(name, text, { ignored: `Write operator = "${name}" instead.` }));

function expandOperator<Given extends Contents>(given: Given, names: object): Given {
  const name = Object.keys(names).findLast((each) => given[each]);
  return name ? { ...given, Operand: name, RTarget: given[name] } : { ...given, Operand: given.Operand || '=' };
}

export const constraint = block(
  {
    ...comparison,
    ...operators,
    distinct_hosts: shorthand(attr('distinct_hosts', bool, { default: null })),
    distinct_property: operator('distinct_property'),
    set_contains_all: notAnOperator('set_contains_all'),
    set_contains_any: notAnOperator('set_contains_any'),
    is_set: notAnOperator('is_set'),
    is_not_set: notAnOperator('is_not_set'),
  },
  (given) => {
    const { distinct_property: property, distinct_hosts: hosts } = given;
    if (property) return { ...given, Operand: 'distinct_property', LTarget: property };
    if (hosts !== null) return { ...given, Operand: 'distinct_hosts', RTarget: String(hosts) };
    return expandOperator(given, operators);
  },
);

export const affinity = block(
  {
    ...comparison,
    ...affinityOperators,
    Weight: attr('weight', weight, {
      default: 50,
      check: must(
        (value) => value !== 0 && Math.abs(value) <= 100,
        (value) => (value ? 'Affinity weight must be within the range [-100,100]' : 'Affinity weight cannot be zero'),
      ),
    }),
  },
  (given) => expandOperator(given, affinityOperators),
);

const spreadTarget = block({ Value: label(), Percent: attr('percent', integerIn(0, 255)) });

export const spread = block({
  Attribute: attr('attribute', text, { check: present('Missing spread attribute') }),
  Weight: attr('weight', weight, {
    default: 50,
    check: between(1, 100, 'Spread block must have a positive weight from 0 to 100'),
  }),
  SpreadTarget: many('target', spreadTarget),
});
