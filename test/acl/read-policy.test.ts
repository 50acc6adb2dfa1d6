import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readPolicy } from '../../src/acl/read-policy.ts';
import { matchesGlob } from '../../src/base/glob.ts';

const read = (text: string) => readPolicy({ name: 'policy.hcl', text });

/** Each problem as the text that it underlines, and what it says. */
const problemsIn = (text: string) =>
  read(text).diagnostics.map(({ range, summary, detail }) => [
    range && text.slice(range.start, range.end),
    `${summary}; ${detail}`,
  ]);

test.each([
  ['namespace "a" { capabilities = ["read-job", "red-logs"] }', '"red-logs"', /Unknown capability.*"read-logs"\?/],
  ['{"namespace": {"a": {"capabilities": ["red-logs"]}}}', '"red-logs"', /Unknown capability/],
  ['node { policy = "scale" }', '"scale"', /not a policy of node\. The choices are read, write, deny/],
  ['namespace "a" { polcy = "deny" }', 'polcy', /Unsupported argument.*"policy"\?/],
  ['namespaces "a" { policy = "read" }', 'namespaces', /Unsupported block.*"namespace"\?/],
  ['node = "read"', 'node', /It is a block: node \{/],
  ['namespace "a" { capabilities = "read-job" }', '"read-job"', /List required/],
  ['namespace "a b" { policy = "read" }', '"a b"', /Invalid namespace/],
  ['namespace { policy = "read" }', 'namespace', /Missing label/],
  ['node "a" { policy = "read" }', '"a"', /Extra label/],
  ['agent {}', 'agent', /Missing policy/],
  ['node { policy = "read" }\nNode { policy = "deny" }', 'Node', /Duplicate/],
  ['namespace "a" { variables {} }', 'variables', /Missing path block/],
  ['namespace "a" { variables { path "/b" { capabilities = ["read"] } } }', '"/b"', /start with a slash/],
  ['# nothing', undefined, /no rules/],
])('%s is refused', (text, underlined, message) => {
  expect(problemsIn(text)).toEqual([[underlined, expect.stringMatching(message)]]);
});

test('all problems are told together, and a policy with one grants nothing', () => {
  const text = 'node { policy = "rad" }\nagent { policy = "write" }\nnamespace "a" { policy = "rite" }';
  expect(problemsIn(text).map(([underlined]) => underlined)).toEqual(['"rad"', '"rite"']);
  expect(read(text).rules).toEqual([]);
});

test('a policy that is cut short anywhere is a problem, never a crash', () => {
  const texts = [
    'namespace "a" { variables { path "b" { capabilities = ["read"] } } }',
    '{"namespace": {"a": {"capabilities": ["read-job"]}}}',
  ];
  for (const text of texts) {
    expect(problemsIn(text)).toEqual([]);
    for (let end = 0; end < text.length; end++) expect(problemsIn(text.slice(0, end)), `${end}`).not.toEqual([]);
  }
});

test('a glob matches what its regular expression does', () => {
  const over = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  fc.assert(
    fc.property(
      over('a', 'b', '/', '*'),
      over('a', 'b', '/'),
      (glob, text) => matchesGlob(glob, text) === new RegExp(`^${glob.replaceAll('*', '.*')}$`).test(text),
    ),
    { seed: 1, numRuns: 2000 },
  );
});
