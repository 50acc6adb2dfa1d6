import fc from 'fast-check';
import { parseToObject } from 'hcl2-parser';
import { expect, test } from 'vitest';
import { parseFile } from '../../src/hcl/parser/parse.ts';
import { examples } from '../fuzz/job-fields.ts';

/** What the other parser must have found in a body: blocks are lists under their labels, and plain strings match. */
function expectAgreement({ attributes, blocks }, theirs) {
  const names = new Set([...attributes.map(({ name }) => name), ...blocks.map(({ type }) => type)]);
  expect(Object.keys(theirs).sort()).toEqual([...names].sort());
  for (const { name, expression } of attributes) expectSameValue(expression, theirs[name]);
  const siblingsOf = ({ type, labels }) => labels.reduce((inner, label) => inner[label], theirs[type]);
  for (const block of blocks) {
    const siblings = blocks.filter((other) => siblingsOf(other) === siblingsOf(block));
    expect(siblingsOf(block)).toHaveLength(siblings.length);
    expectAgreement(block.body, siblingsOf(block)[siblings.indexOf(block)]);
  }
}

function expectSameValue(expression, theirs) {
  if (expression.kind === 'literal') expect(String(theirs)).toBe(String(expression.value));
  if (expression.kind === 'tuple') {
    expect(theirs).toHaveLength(expression.items.length);
    for (const [index, item] of expression.items.entries()) expectSameValue(item, theirs[index]);
  }
}

function compareParsers(text) {
  const { body, diagnostics } = parseFile({ name: 'a.hcl', text });
  expect(diagnostics).toEqual([]);
  expectAgreement(body, parseToObject(text)[0]);
}

const { body } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(
      '1.5',
      'true',
      '"}\\"\\n#"',
      '"${f("}")}"',
      '(<<-E\n  a }\n   b\n  E\n)',
      'a ? b : c[0]',
      '{ k = 1\n}',
    ),
    fc.array(tie('value'), { maxLength: 3 }).map((items) => `[${items.join(', // ]\n')}]`),
  ),
  attribute: fc.oneof(tie('value'), fc.constantFrom('<<E\n x"\n E', '<<-E\n  a\n\n   b\n  E')),
  block: fc
    .tuple(fc.constantFrom('plain', 'one "x"', 'one y', 'two "x" /* { */ "y"'), tie('body'))
    .map(([header, inside]) => `${header} { # }\n${inside}}\n`),
  body: fc
    .tuple(
      fc.array(tie('attribute'), { maxLength: 3 }),
      fc.oneof({ maxDepth: 2 }, fc.constant([]), fc.array(tie('block'), { maxLength: 3 })),
    )
    .map(([values, blocks]) => values.map((value, index) => `a-${index} = ${value}\n`).join('') + blocks.join('')),
}));

test('hcl2-parser finds the same structure in the examples', () => {
  for (const example of examples) compareParsers(example);
});

test('hcl2-parser finds the same structure in generated documents', () => {
  fc.assert(fc.property(body, compareParsers), { seed: 1, numRuns: 60 });
});
