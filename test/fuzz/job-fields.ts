// What a job's fields can hold, learnt from the schema and its source, so that a new field is fuzzed unasked.

import { readdirSync, readFileSync } from 'node:fs';
import type { ValueField } from '../../src/jobspec/fields.ts';
import type { Dice } from '../simulation/dice.ts';
import { either, INHERITED_NAMES, NUMBERS, oddText, some, words } from './mutate.ts';

const filesIn = (folder: string, ending: string) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => readFileSync(`${folder}/${name}`, 'utf8'));

export const examples = filesIn('examples', '.hcl');
export const jobFiles = [...examples, ...filesIn('test/jobspec/fixtures', '.hcl')];

const source = ['schema', 'validation'].flatMap((folder) => filesIn(`src/jobspec/${folder}`, '.ts')).join('');
const KEYWORDS = [...new Set(source.match(/(?<=')[a-z<>=!][\w=-]*(?=')/g))];

const MEANINGFUL = [
  ...words(`web app main http default dc1 a data * service batch system sysbatch raw_exec docker exec bridge host csi
    nomad consul regexp version semver set_contains distinct_hosts distinct_property @daily \${node.unique.name}
    \${meta.rack} \${attr.kernel.name} \${meta.__proto__} \${NOMAD_PORT_http} \${ local/a {{ {{key"a"}} SIGHUP`),
  ...['* * * * *', '0 0 30 2 *', '*/0 * * * *', '0 0 L * 5#5', '0 0 0 1 1 * 2099', '>= 1.0, < 2'],
];

export const anyName = (dice: Dice): string =>
  dice.oneIn(4) ? oddText(dice) : dice.pick(dice.pick([MEANINGFUL, MEANINGFUL, KEYWORDS, INHERITED_NAMES]));

export const anyJson = (dice: Dice, depth = 2): unknown =>
  either<unknown>(
    dice,
    () => anyName(dice),
    () => anyName(dice),
    () => dice.pick(NUMBERS),
    () => dice.pick([true, false, null]),
    () => some(dice, depth, () => anyJson(dice, depth - 1)),
    () => Object.fromEntries(some(dice, depth, () => [anyName(dice), anyJson(dice, depth - 1)])),
  );

const MOST_TRIES = 60;

/** An awkward value that the field takes, if one is soon found: what is refused at the door tests nothing behind it. */
export function valueFor(dice: Dice, field: ValueField): unknown {
  let value: unknown;
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    let fits = true;
    value = anyJson(dice);
    const read = field.kind.read(value, { syntax: 'json', path: [], report: () => (fits = false) });
    if (fits && !field.check?.(read)) break;
  }
  return value;
}
