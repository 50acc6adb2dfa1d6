import { equal } from 'node:assert';
import { UserError } from '../../src/base/errors.ts';
import { compileFilter } from '../../src/filter/filter.ts';
import type { Dice } from '../simulation/dice.ts';
import { buildJob } from '../support/jobs.ts';
import { damaged, either, INHERITED_NAMES, manyTimes, NUMBERS, oddText, some, words } from './mutate.ts';

const job = buildJob('web', { ports: { http: 0 }, job: { Meta: JSON.parse('{"__proto__":"a","a.b":""}') } });
const RECORDS = [job, { ...job, Datacenters: [null, 1, 'a', [], {}], Name: 'a'.repeat(1000), Meta: null }, {}, null];

const FRAGMENTS = words(String.raw`( ) [ ] { } " . , _ == != \x \u \U0011 / ~ not and or any all as in is matches`);
const TEXTS = words('ID Name Status Namespace "/Meta/a.b" Meta["a.b"] TaskGroups.0.Name');
const COLLECTIONS = words('Meta Datacenters TaskGroups TaskGroups.0.Tasks');
const OTHERS = words('Priority Stop Update Periodic CreateIndex k v v.Name v.Tasks "/TaskGroups/0/~1"');

/** Mostly one of those that are `fitting`, since the first that is of the wrong type ends the evaluation. */
function selector(dice: Dice, fitting: readonly string[]) {
  if (!dice.oneIn(6)) return dice.pick(fitting);
  const step = () => dice.pick([`.${dice.pick(INHERITED_NAMES)}`, '.0', '.99', `[${JSON.stringify(oddText(dice))}]`]);
  return dice.pick([...TEXTS, ...COLLECTIONS, ...OTHERS]) + (dice.oneIn(2) ? some(dice, 3, step).join('') : '');
}

const operand = (dice: Dice) =>
  either(
    dice,
    () => JSON.stringify(oddText(dice)),
    () => `\`${oddText(dice)}\``,
    () => String(dice.pick([...NUMBERS, true, 'web'])),
  );

const match = (dice: Dice, texts: readonly string[]) =>
  either(
    dice,
    () => `${selector(dice, texts)} ${dice.pick(['==', '!=', 'contains', 'matches', 'not matches'])} ${operand(dice)}`,
    () => `${operand(dice)} ${dice.pick(['in', 'not in'])} ${selector(dice, [...texts, 'Meta', 'Datacenters'])}`,
    () => `${selector(dice, COLLECTIONS)} is ${dice.pick(['empty', 'not empty', 'nil', 'not nil'])}`,
  );

function condition(dice: Dice, depth: number, texts = TEXTS): string {
  if (depth === 0) return match(dice, texts);
  const inner = () => condition(dice, dice.below(depth), texts);
  const loop = () =>
    `${dice.pick(['any', 'all'])} ${selector(dice, COLLECTIONS)} as ${dice.pick(['v', 'k, v', '_, v', 'k, _'])} {`;
  return either(
    dice,
    () => `not (${inner()})`,
    () => some(dice, 4, inner, 2).join(dice.pick([' and ', ' or '])),
    () => `${loop()} ${condition(dice, dice.below(depth), ['k', 'v', ...TEXTS])} }`,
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
