import { equal, ok } from 'node:assert';
import { formatDiagnostic, hasErrors } from '../../src/hcl/diagnostic.ts';
import { formatFile } from '../../src/hcl/format/format.ts';
import { functionTable } from '../../src/hcl/functions/table.ts';
import { completeJob } from '../../src/jobspec/complete.ts';
import type { Block } from '../../src/jobspec/fields.ts';
import { readJobFile } from '../../src/jobspec/from-hcl.ts';
import { job as jobBlock } from '../../src/jobspec/schema/job.ts';
import { validateJob } from '../../src/jobspec/validate.ts';
import type { Dice } from '../simulation/dice.ts';
import { anyName, jobFiles, valueFor } from './job-fields.ts';
import { damaged, either, manyTimes, NUMBERS, oddText, some, words } from './mutate.ts';

const FRAGMENTS = [
  ...words(
    '{ } [ ] ( ) " ${ %{ ~} = , . ... * ? : - ! <<E <<-E E # /* */ \\ \\u \\xff 0x 1e999 1e99999 09 for in if null [*] .*',
  ),
  ...[
    'dynamic "task" {',
    'content {',
    'env = [{}]',
    '__proto__',
    '"__proto__" = {}',
    'constructor {}',
    '{{',
    '“',
    '\r\n',
  ],
];
const IN_JSON = '{"locals":{"a":[1]},"job":{"j":{"region":"%{if true}${local.a[0]}%{endif}","task":[{"t":{}}]}}}';
const TABLE = functionTable(undefined);
const FUNCTIONS = [...TABLE];
const TYPES = words(
  'any string number bool list(string) set(string) map(number) tuple([number,bool]) object({a=string})',
);

const quoted = (text: string) => JSON.stringify(text.toWellFormed()).replace(/[$%]\{/g, (mark) => mark[0] + mark);

const leaf = (dice: Dice) =>
  either(
    dice,
    () => quoted(oddText(dice)),
    () => quoted(oddText(dice)),
    () => String(dice.pick([...NUMBERS, '1e400', '1e-400', '(1/3)'])),
    () => dice.pick(words('null true {} [] {a=[1]} compact([]) ["a","b"] [[1],[2,3]] range(200) var.v local.a')),
  );

const list = (dice: Dice, inner: () => string) => `[${some(dice, 3, inner)}]`;
const map = (dice: Dice, inner: () => string) => `{${some(dice, 2, () => `${quoted(anyName(dice))} = ${inner()}`)}}`;
const text = (dice: Dice) => quoted(oddText(dice));
const number = (dice: Dice) => String(dice.pick(NUMBERS));

/** A sample of each type, in JSON, and how to make others of it. */
const MAKERS = Object.entries({
  '"a"': text,
  '1': number,
  '["a"]': (dice) => list(dice, () => text(dice)),
  '[[1]]': list,
  '{"a":1}': map,
}).map(([json, make]) => ({ sample: TABLE.get('jsondecode').run([json], () => {}), make }));

function takes(parameter, sample): boolean {
  try {
    parameter?.read(sample);
    return true;
  } catch {
    return false;
  }
}

/** Most arguments are of a type that the parameter takes, so that the function runs. */
function call(dice: Dice, inner: () => string) {
  const [name, { parameters = [], rest }] = dice.pick(FUNCTIONS);
  const count = parameters.length + (rest || parameters.length === 0 ? dice.below(3) : 0);
  const args = Array.from({ length: count }, (_, at) => {
    const maker = dice.pick(MAKERS.filter(({ sample }) => takes(parameters[at] ?? rest, sample)));
    return maker && !dice.oneIn(4) ? maker.make(dice, inner) : inner();
  });
  return `${name}(${args}${dice.oneIn(40) ? '...' : ''})`;
}

function expression(dice: Dice, depth: number, names: readonly string[] = []): string {
  if (depth <= 0) return names.length > 0 && dice.oneIn(2) ? dice.pick(names) : leaf(dice);
  const inner = () => expression(dice, dice.below(depth), names);
  const inLoop = () => expression(dice, dice.below(depth), ['k', 'v']);
  const collection = () => dice.pick([list, list, map, map, inner])(dice, inner);
  const operand = () => (dice.oneIn(3) ? inner() : number(dice));
  if (dice.oneIn(2)) return call(dice, inner);
  return either(
    dice,
    collection,
    collection,
    () => `(${operand()} ${dice.pick(words('+ - * / % == < && ||'))} ${operand()})`,
    () => `(${dice.oneIn(2)} ? ${inner()} : ${inner()})`,
    () => `(${collection()})${dice.pick(['.a', '[0]', '[*]', '.*.a', `[${inner()}]`])}`,
    () => `[for k, v in ${collection()} : ${inLoop()}]`,
    () => `{for k, v in ${collection()} : ${inLoop()} => ${inLoop()}${dice.pick(['', '...'])}}`,
    () => `"a\${${inner()}}%{for k, v in ${collection()} ~} \${${inLoop()}}%{endfor}"`,
    () => `(<<-E\n  a\n   \${${inner()}}\n  E\n)`,
  );
}

function literal(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (Array.isArray(value)) return `[${value.map(literal)}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  return `{${Object.entries(value).map(([key, each]) => `${quoted(key)} = ${literal(each)}`)}}`;
}

/** The inside of a block, as the schema would have it. What is plain has nothing to evaluate, and so is HCL1 too. */
function body(dice: Dice, block: Block, depth: number, isPlain = false): string {
  const fields = Object.values(block.fields).filter(({ hcl, isLabel }) => hcl && !isLabel);
  const chosen = fields.filter(({ hcl, required }) => required || ['group', 'task'].includes(hcl) || dice.oneIn(8));
  const lines = chosen.map((field) => {
    if (field.holds === 'value') {
      if (!isPlain && dice.oneIn(20)) return `${field.hcl} = ${expression(dice, 2)}`;
      const value = valueFor(dice, field);
      const isBlock = ['map', 'freeform'].includes(field.kind.form) && !field.asArgument;
      return isBlock
        ? `${field.hcl} {\na = ${isPlain ? text(dice) : leaf(dice)}\n}`
        : `${field.hcl} = ${literal(value)}`;
    }
    if (depth === 0) return '';
    const label = Object.values(field.block.fields).some(({ isLabel }) => isLabel) ? quoted(anyName(dice)) : '';
    const inside = `{\n${body(dice, field.block, depth - 1, isPlain)}\n}`;
    if (isPlain || !dice.oneIn(10)) return `${field.hcl} ${label} ${inside}`;
    return `dynamic "${field.hcl}" {\nfor_each = ${expression(dice, 1)}\nlabels = [${label}]\ncontent ${inside}\n}`;
  });
  return lines.join('\n');
}

function program(dice: Dice, inside: string) {
  const isPlain = !dice.oneIn(5);
  const variable = isPlain ? 'default = "v"' : `type = ${dice.pick(TYPES)}\ndefault = ${expression(dice, 1)}`;
  return `variable "v" {\n${variable}\n}\nlocals {\na = ${isPlain ? '[1]' : expression(dice, 2)}\n}\njob "j" {\n${inside}\n}\n`;
}

/** Each local feeds on the one before, which is how values grow fastest. */
function chain(dice: Dice) {
  const [step, length] = [expression(dice, 2, ['@', '@']), Math.min(manyTimes(dice), 600)];
  const locals = Array.from(
    { length },
    (_, at) => `l${at + 1} = ${step.slice(0, 500).replaceAll('@', `local.l${at}`)}`,
  );
  return `locals {\nl0 = ${leaf(dice)}\n${locals.join('\n')}\n}\n${program(dice, `meta { a = jsonencode(local.l${length}) }`)}`;
}

export function generate(dice: Dice): string {
  if (dice.oneIn(40)) return chain(dice);
  const computed = () => program(dice, `meta {\na = jsonencode(${expression(dice, 1 + dice.below(4))})\n}`);
  const plain = () => `job "j" {\n${body(dice, jobBlock, 1 + dice.below(5), true)}\n}\n`;
  return either(
    dice,
    plain,
    () => damaged(dice, plain(), FRAGMENTS),
    computed,
    computed,
    computed,
    () => damaged(dice, computed(), FRAGMENTS),
    () => program(dice, body(dice, jobBlock, 1 + dice.below(5))),
    () => damaged(dice, dice.pick([...jobFiles, IN_JSON]), FRAGMENTS),
  );
}

export function check(source: string): void {
  const file = { name: 'fuzz.hcl', text: source };
  for (const syntax of ['hcl1', 'hcl2'] as const) {
    const { job, diagnostics } = readJobFile(file, { syntax });
    equal(job === undefined, hasErrors(diagnostics), 'there is either a job or an error');
    ok(diagnostics.every((diagnostic) => formatDiagnostic(diagnostic)));
    if (job) validateJob(completeJob(job));
  }
  const { text: formatted, diagnostics } = formatFile(file);
  equal(formatted === undefined, hasErrors(diagnostics));
  if (formatted === undefined) return;
  ok(formatted.replace(/\s/g, '') === source.replace(/\s/g, ''), 'formatting changes only blanks');
  ok(formatFile({ ...file, text: formatted }).text === formatted, 'formatting twice changes nothing more');
}
