import { equal } from 'node:assert';
import { UserError } from '../../src/base/errors.ts';
import { compileFilter } from '../../src/filter/filter.ts';
import type { Dice } from '../simulation/dice.ts';
import { buildJob } from '../support/jobs.ts';
import { damaged, either, INHERITED_NAMES, manyTimes, NUMBERS, oddText, some, words } from './mutate.ts';

const job = buildJob('web', { ports: { http: 0 }, job: { Meta: JSON.parse('{"__proto__":"a","a.b":""}') } });
const RECORDS = [job, { ...job, Datacenters: [null, 1, 'a', [], {}], Name: 'a'.repeat(1000), Meta: null }, {}, null];

const FRAGMENTS = words(String.raw`( ) [ ] { } " . , _ == != \x \u \U0011 / ~ not and or any all as in is matches`);
const SELECTORS = words(`ID Name Status Namespace Priority Stop Meta Datacenters TaskGroups TaskGroups.0.Tasks Update
  Periodic CreateIndex k v v.Name v.Tasks "/Meta/a.b" "/TaskGroups/0/~1" Meta["a.b"]`);

function selector(dice: Dice) {
  const step = () => dice.pick([`.${dice.pick(INHERITED_NAMES)}`, '.0', '.99', `[${JSON.stringify(oddText(dice))}]`]);
  return dice.pick(SELECTORS) + (dice.oneIn(5) ? some(dice, 3, step).join('') : '');
}

const operand = (dice: Dice) =>
  either(
    dice,
    () => JSON.stringify(oddText(dice)),
    () => `\`${oddText(dice)}\``,
    () => String(dice.pick([...NUMBERS, true, 'web'])),
  );

const match = (dice: Dice) =>
  either(
    dice,
    () => `${selector(dice)} ${dice.pick(['==', '!=', 'contains', 'matches', 'not matches'])} ${operand(dice)}`,
    () => `${operand(dice)} ${dice.pick(['in', 'not in'])} ${selector(dice)}`,
    () => `${selector(dice)} is ${dice.pick(['empty', 'not empty', 'nil', 'not nil'])}`,
  );

function condition(dice: Dice, depth: number): string {
  if (depth === 0) return match(dice);
  const inner = () => condition(dice, dice.below(depth));
  const loop = () => `${dice.pick(['any', 'all'])} ${selector(dice)} as ${dice.pick(['v', 'k, v', '_, v', 'k, _'])} {`;
  return either(
    dice,
    () => `not (${inner()})`,
    () => some(dice, 4, inner, 2).join(dice.pick([' and ', ' or '])),
    () => `${loop()} ${inner()} }`,
  );
}

const REPEATED = [
  ['(', ')'],
  ['not ', ''],
  ['all Datacenters as v { ', ' }'],
  ['Name matches "(a*)*b" or ', ''],
];

export function generate(dice: Dice): string {
  const whole = condition(dice, dice.below(5));
  if (!dice.oneIn(20)) return dice.oneIn(3) ? damaged(dice, whole, FRAGMENTS) : whole;
  const [[open, close], times] = [dice.pick(REPEATED), manyTimes(dice)];
  return open.repeat(times) + whole + close.repeat(times);
}

function unlessRefused(action: () => void) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
}

export const check = (expression: string) =>
  unlessRefused(() => {
    const matches = compileFilter(expression);
    for (const record of RECORDS) unlessRefused(() => equal(typeof matches(record), 'boolean'));
  });
