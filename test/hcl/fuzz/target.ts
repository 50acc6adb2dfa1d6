// Inputs for the reader, and what must hold for each. The property test runs a few; `npm run fuzz:hcl` runs many.

import { equal, ok } from 'node:assert';
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { formatDiagnostic, hasErrors } from '../../../src/hcl/diagnostic.ts';
import { formatFile } from '../../../src/hcl/format/format.ts';
import { functionTable } from '../../../src/hcl/functions/table.ts';
import { readJobFile } from '../../../src/jobspec/from-hcl.ts';

export const examples = readdirSync('examples')
  .filter((name) => name.endsWith('.hcl'))
  .map((name) => readFileSync(`examples/${name}`, 'utf8'));

const fragment = fc.constantFrom(
  ...String.raw`{ } [ ] ( ) " ${'${'} %{ ~} = , . ... * ? : - <<E <<-E E # /* */ \ \u \xff 0x 1e999 09 for in if null`.split(
    ' ',
  ),
  ...['dynamic "task" {', 'content {', 'env = [{}]', '__proto__', '"__proto__" = {}', 'constructor {}', '{{', '“'],
  ...['', ' ', '\n', '\r', '\r\n', '\0', '\uFEFF', '\ud800', '😀'],
);

const edit = fc.tuple(fc.noBias(fc.nat()), fc.nat(6), fragment);
const inJsonSyntax = '{"locals":{"a":[1]},"job":{"j":{"region":"%{if true}${local.a[0]}%{endif}","task":[{"t":{}}]}}}';
const editedExample = fc
  .tuple(fc.constantFrom(...examples, inJsonSyntax), fc.array(edit, { maxLength: 4 }))
  .map(([example, edits]) =>
    edits.reduce(
      (text, [place, cut, added]) =>
        text.slice(0, place % text.length) + added + text.slice((place % text.length) + cut),
      example,
    ),
  );

const text = fc
  .array(
    fc.constantFrom(
      '10.0.0.0/8',
      '::/0',
      '2020-02-29T00:00:00Z',
      '1h',
      'YYYY',
      'dns',
      'a: ',
      '- ',
      '? ',
      '&a ',
      '*a',
      '!!int ',
      '<<: ',
      '%',
      ...'a1 \n,"\'[]{}()*\\|:é',
    ),
    { maxLength: 6 },
  )
  .map((parts) => JSON.stringify(parts.join('')).replaceAll('%{', '%%{'));

const { call } = fc.letrec((tie) => ({
  call: fc
    .tuple(fc.noBias(fc.constantFrom(...functionTable(undefined).keys())), fc.array(tie('value'), { maxLength: 3 }))
    .map(([name, args]) => `${name}(${args})`),
  value: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: text, weight: 5 },
    fc.constantFrom('null', 'true', '0', '-1', '4', '0.5', '1e18', '{}', '{a = [1]}', 'compact([])'),
    fc.array(tie('value'), { maxLength: 2 }).map((items) => `[${items}]`),
    tie('call'),
  ),
}));

export const anyInput = fc.oneof(
  editedExample,
  fc.array(fragment, { maxLength: 30 }).map((parts) => `job "j" {\n${parts.join('')}\n}`),
  call.map((expression) => `job "j" {\nmeta { a = jsonencode(${expression}) }\n}`),
);

export function checkInput(source: string): void {
  const file = { name: 'fuzz.hcl', text: source };
  for (const syntax of ['hcl1', 'hcl2'] as const) {
    const { job, diagnostics } = readJobFile(file, { syntax });
    equal(job === undefined, hasErrors(diagnostics), 'there is either a job or an error');
    ok(diagnostics.every((diagnostic) => formatDiagnostic(diagnostic)));
  }
  const { text: formatted, diagnostics } = formatFile(file);
  equal(formatted === undefined, hasErrors(diagnostics));
  if (formatted === undefined) return;
  equal(formatted.replace(/\s/g, ''), source.replace(/\s/g, ''), 'formatting changes only blanks');
  const again = { name: file.name, text: formatted };
  equal(formatFile(again).text, formatted, 'formatting twice changes nothing more');
}
