import { parseEnvFile } from '../../src/template/env-file.ts';
import { TemplateError } from '../../src/template/error.ts';
import { foreseeCalls } from '../../src/template/foresee.ts';
import { FUNCTIONS } from '../../src/template/functions/table.ts';
import { pitfallsInNomad } from '../../src/template/nomad-pitfalls.ts';
import { parseTemplate } from '../../src/template/parse.ts';
import { renderTemplate } from '../../src/template/render.ts';
import type { Dice } from '../simulation/dice.ts';
import observed from '../template/fixtures/observed.json' with { type: 'json' };
import { sourceWith } from '../template/support.ts';
import { damaged, either, manyTimes, NUMBERS, oddText, some, words } from './mutate.ts';

const FRAGMENTS = [
  ...words('{{ }} {{- -}} ( ) | . $ $a := = , " ` \' /* */ \\x 0x 1e 1i nil {{end}} {{else}} {{break}} .a'),
  ...['{{if 1}}', '{{else if 0}}', '{{range loop 9}}', '{{template "t" .}}', ' | print', '(print '],
];
const FIELDS = words('Name Port Tags Keys Values Tuples Metadata Data Unix UTC Key Value user constructor __proto__');
const NAMES = [...FUNCTIONS.keys()];

const quoted = (text: string) => JSON.stringify(text.toWellFormed());

/** By what a parameter expects, so that most calls get past the check of their arguments. */
const ARGUMENTS = {
  'a string': (dice) => quoted(dice.oneIn(5) ? dice.pick(['app/db', 'app', 'web', 'a']) : oddText(dice)),
  'an integer': (dice) => String(dice.pick([0, 1, 2, 3, -1, -5, 64, 1e5, 2 ** 31, '9223372036854775807'])),
  'a number': (dice) => String(dice.pick([...NUMBERS.slice(0, -2), 1e308, '-0.0', '-9223372036854775808'])),
  'a bool': (dice) => dice.pick(['true', 'false']),
  'a list': (dice, depth) => `(sprig_list ${some(dice, 3, () => value(dice, depth - 1)).join(' ')})`,
  'a list of strings': (dice) => `(split ${quoted(dice.pick(['', ',']))} ${quoted(oddText(dice))})`,
  'a map': (dice, depth) => `(sprig_dict ${quoted(oddText(dice))} ${value(dice, depth - 1)})`,
  'a regular expression in a string': (dice) => quoted(oddText(dice)),
  'a path in a string': (dice) => quoted(dice.pick(['app/db', 'app', oddText(dice)])),
  'a list of services': () => '(nomadService "web")',
};
const LEAVES = words('$a $b $m . $ nil').concat('(nomadVar "app/db")', '(nomadService "web")', '(secret "a")');

function value(dice: Dice, depth: number, expected = ''): string {
  if (ARGUMENTS[expected] && !dice.oneIn(6)) return ARGUMENTS[expected](dice, depth);
  if (depth <= 0) return dice.oneIn(2) ? dice.pick(LEAVES) : dice.pick(Object.values(ARGUMENTS).slice(0, 4))(dice);
  return either(
    dice,
    () => value(dice, 0),
    () => dice.pick(Object.values(ARGUMENTS))(dice, depth),
    () => `(${call(dice, depth - 1)})${dice.oneIn(6) ? `.${dice.pick(FIELDS)}` : ''}`,
  );
}

function call(dice: Dice, depth: number): string {
  const name = dice.pick(NAMES);
  const args = FUNCTIONS.get(name).parameters.flatMap(({ expected, count }) =>
    some(dice, count === 'rest' ? 3 : 1, () => value(dice, depth, expected), count ? 0 : 1),
  );
  return [name, ...args].join(' ');
}

function action(dice: Dice, depth: number): string {
  const body = () => some(dice, 2, () => action(dice, depth - 1), 1).join('');
  if (depth <= 0 || dice.oneIn(2))
    return `{{${dice.pick(['', '', '$a = ', '$b = '])}${call(dice, dice.below(3))}${dice.oneIn(10) ? ` | ${dice.pick(NAMES)}` : ''}}}`;
  return either(
    dice,
    () => `{{${dice.pick(['if', 'with'])} ${value(dice, 2)}}}${body()}{{else}}-{{end}}`,
    () => `{{range ${dice.pick(['', '$a, $b :='])} ${value(dice, 2, dice.pick(['a list', 'a map']))}}}${body()}{{end}}`,
    () => `{{range loop ${manyTimes(dice)}}}${body()}{{end}}`,
    // What feeds on its own result grows fastest.
    () =>
      `{{range loop ${manyTimes(dice)}}}{{$a = ${dice.pick(NAMES)} ${dice.pick(['$a', '$a $a', '$b $a'])}}}{{end}}${body()}`,
    () => `{{template "t" ${value(dice, 1)}}}`,
  );
}

function program(dice: Dice) {
  const variables = `{{$a := ${dice.pick(Object.values(ARGUMENTS))(dice, 0).replace(/\$\w/g, '1')}}}{{$b := "b"}}{{$m := sprig_dict}}`;
  const defined = `{{define "t"}}${variables}${action(dice, 1)}{{end}}`;
  return defined + variables + some(dice, 2, () => action(dice, 2), 1).join('');
}

export function generate(dice: Dice): string {
  if (dice.oneIn(4)) return damaged(dice, dice.pick(observed.templates).template, FRAGMENTS);
  return dice.oneIn(6) ? damaged(dice, program(dice), FRAGMENTS) : program(dice);
}

/** Its clock goes by CPU time, so that the limit on a render's seconds holds however busy the machine is. */
const source = sourceWith({ now: () => 1.7e18 + process.cpuUsage().user * 1000 });

export function check(text: string) {
  try {
    const template = parseTemplate(text);
    pitfallsInNomad(template);
    foreseeCalls(template, new Map());
    const rendering = renderTemplate(template, source);
    if (rendering.kind === 'rendered') parseEnvFile(rendering.text);
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
  }
}
