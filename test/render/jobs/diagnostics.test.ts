import { expect, test } from 'vitest';
import { errorAt } from '../../../src/hcl/diagnostic.ts';
import { formatDiagnostics } from '../../../src/render/jobs/diagnostics.ts';
import { widthOf } from '../../../src/render/text/layout.ts';

function about(text, marked, summary = 'Wrong', detail = '') {
  const start = text.indexOf(marked);
  return errorAt({ file: { name: 'web.hcl', text }, start, end: start + marked.length }, summary, detail);
}

test('a problem has its place, its line underlined, and its detail', () => {
  const typo = about(
    'task "t" {\n  resource {}\n}\n',
    'resource',
    'Unsupported block type',
    'Did you mean "resources"?',
  );
  expect(formatDiagnostics([typo])).toBe(`\
web.hcl:2,3-11: error: Unsupported block type
  2 |   resource {}
    |   ^^^^^^^^
  Did you mean "resources"?`);
});

test.each([
  ['tabs', '\t\tx = oops', '  1 |     x = oops\n    |         ^^^^'],
  ['wide characters', '"日本" = oops', '  1 | "日本" = oops\n    |          ^^^^'],
  ['control characters', '"\x1b[2J" oops', '  1 | " [2J" oops\n    |        ^^^^'],
  ['a Windows line ending', 'x = oops\r\ny = 1', '  1 | x = oops\n    |     ^^^^'],
])('the underline stays in place with %s', (_, text, excerpt) => {
  expect(formatDiagnostics([about(text, 'oops')]).replace(/^.*\n/, '')).toBe(excerpt);
});

test('a range over several lines underlines the first, and an empty one still points', () => {
  expect(formatDiagnostics([about('a = [\n1]', '[\n1]')])).toContain('1 | a = [\n    |     ^');
  const file = { name: 'web.hcl', text: 'a = ' };
  expect(formatDiagnostics([errorAt({ file, start: 4, end: 4 }, 'Cut off', '')])).toMatch(/\| {5}\^$/);
});

test('a very long line is cut around the problem', () => {
  const [, line, underline] = formatDiagnostics([about(`${'a'.repeat(5000)}oops${'b'.repeat(5000)}`, 'oops')]).split(
    '\n',
  );
  expect(line.length).toBeLessThan(300);
  expect(underline.indexOf('^')).toBe(line.indexOf('oops'));
});

test('an excerpt fits the terminal, in whole characters', () => {
  const text = `${'😀'.repeat(500)}oops${'日'.repeat(500)}`;
  const [, line, underline] = formatDiagnostics([about(text, 'oops')], 60).split('\n');
  expect(widthOf(line)).toBeLessThanOrEqual(60);
  expect(line.isWellFormed()).toBe(true);
  expect(underline.indexOf('^^^^')).toBe(widthOf(line.slice(0, line.indexOf('oops'))));
});

test('in a flood, errors keep their excerpts, the rest get a line each, and repeats go', () => {
  const warnings = Array.from({ length: 1002 }, (_, at) => ({ severity: 'warning', summary: `Odd ${at}`, detail: '' }));
  const text = formatDiagnostics([...warnings, ...warnings, about('a = oops', 'oops')]);
  expect(text).toContain('1 | a = oops');
  expect(text).toMatch(/Odd 997\nwarning: Odd 998\n\n\.\.\. and 3 more problems\.$/);
});
