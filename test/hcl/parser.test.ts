import fc from 'fast-check';
import hcl2 from 'hcl2-parser';
import { describe, expect, test } from 'vitest';
import { formatRange, lineAt, textOf } from '../../src/hcl/diagnostic.ts';
import { tokenize } from '../../src/hcl/lexer.ts';
import { attributesOf, bodyOf, problemsOf, read } from './reading.ts';

describe('structure', () => {
  test('keeps the place of every part', () => {
    const [block] = bodyOf('\uFEFFjob web "é👍🏽" { # why\r\n\tcount /* how */ = 1 + 2 // many\r\n}').blocks;
    const [count] = block.body.attributes;
    expect(block.labels).toEqual(['web', 'é👍🏽']);
    expect([block.typeRange, ...block.labelRanges, count.nameRange, count.valueRange].map(formatRange)).toEqual(
      ['1,1-4', '1,5-8', '1,9-13', '2,2-7', '2,20-25'].map((place) => `test.hcl:${place}`),
    );
    expect(lineAt(block.typeRange.file, 1)).toEqual({ text: 'job web "é👍🏽" { # why', start: 1 });
  });

  test('loses nothing but spaces between tokens', () => {
    const text = 'a = "x${ b }" # c\n/* d */ e = <<-F\n g %{~ if h }\n F\n';
    expect(tokenize({ name: 'test.hcl', text }).map(textOf).join('|')).toBe(
      'a|=|"|x|${|b|}|"|# c|\n|/* d */|e|=|<<-F\n| g |%{~|if|h|}|\n| F|\n|',
    );
  });

  test('agrees with an independent parser', () => {
    const joined = (parts, separator) => fc.array(parts, { maxLength: 4 }).map((list) => list.join(separator));
    const quoted = joined(fc.constantFrom('a', ' ', 'é', '\\n', '\\"', '\\\\', '#', '//', '}', '\\u00e8'), '').map(
      (text) => `"${text}"`,
    );
    const heredoc = fc
      .tuple(fc.constantFrom('<<', '<<-'), joined(fc.constantFrom('a', '  b "\\', '', '    EOT x', '\t# c'), '\n'))
      .map(([opener, lines]) => `${opener}EOT\n${lines}\n  EOT`);
    const ending = fc.constantFrom('\n', '\r\n', '\n\n# note\n', '\n/* a\nb */\n');
    const { body } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.oneof(quoted, fc.constantFrom('true', 'null', '0', '12.5', '1e3')),
        joined(tie('value'), ', // item\n').map((items) => `[${items}]`),
        fc.tuple(tie('value'), tie('value')).map(([a, b]) => `{ a = ${a}\n "b c" : ${b}, }`),
      ),
      block: fc.oneof(
        { maxDepth: 3 },
        tie('value').map((value) => `short { only = ${value} }`),
        fc
          .tuple(fc.constantFrom('plain', 'one "a"', 'one b', 'two "a" "b c"'), tie('body'))
          .map(([header, inside]) => `${header} {\n${inside}}`),
      ),
      body: fc
        .tuple(
          fc.array(fc.oneof(tie('value'), heredoc), { maxLength: 3 }),
          fc.array(tie('block'), { maxLength: 3 }),
          ending,
        )
        .map(([values, blocks, end]) =>
          [...values.map((value, at) => `k-${at} = ${value}`), ...blocks].map((item) => item + end).join(''),
        ),
    }));

    // As the other parser has it: a level for the type and for each label, then a list of bodies.
    function nested(inside) {
      const result = attributesOf(inside);
      for (const block of inside.blocks) {
        const path = [block.type, ...block.labels];
        let holder = result;
        for (const [at, key] of path.entries()) {
          holder[key] ??= at === path.length - 1 ? [] : {};
          holder = holder[key];
        }
        holder.push(nested(block.body));
      }
      return result;
    }

    const property = fc.property(body, (text) => {
      expect(nested(bodyOf(text))).toEqual(hcl2.parseToObject(text)[0]);
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  }, 30_000);
});

describe('syntax errors', () => {
  test.each([
    ['a = 1, b = 2', 'Unexpected comma after argument', ','],
    ['a = 1 b = 2', 'Missing newline after argument', 'b'],
    ['a = 1\na = 2', 'Attribute redefined', 'a'],
    ['"a" = 1', 'Invalid argument name', '"a"'],
    ['a.b = 1', 'Argument or block definition required', 'a'],
    ['}', 'Argument or block definition required', '}'],
    ['a {\n b {\n}', 'Unclosed configuration block', '{'],
    ['a "b" = {}', 'Invalid block definition', '='],
    ['a { b = 1 c = 2 }', 'Invalid single-argument block definition', 'c'],
    ['a { b {} }', 'Argument definition required', 'b {'],
    ['a {} b {}', 'Missing newline after block definition', 'b'],
    ['a "${b}" {}', 'Invalid string literal', '${'],
    ['a =\n', 'Invalid expression', '\n'],
    ['a = [1\n 2]', 'Missing item separator', '2'],
    ['a {\n b = [1\n}', 'Unterminated tuple constructor expression', '['],
    ['a = { b {} }', 'Missing key/value separator', '{'],
    ['a = (1]', 'Unbalanced parentheses', ']'],
    ['a = 10.0.0.1', 'Invalid number literal', '10.0.0.1'],
    ['a = [for b in c : b => b]', "Invalid 'for' expression", 'b'],
    ['a = “b”', 'Invalid character', '“'],
    ['a = 1 /* b', 'Unterminated comment', '/*'],
    ['a = "b\\d"', 'Invalid escape sequence', '\\d'],
    ['a = "b\nc = 1', 'Invalid multi-line string', '"b'],
    ['a {\n b = <<E\nc\n}', 'Unterminated template string', '<<E'],
    ['a = <<E\n${B:-5}\nE', 'Invalid interpolation', '${B:-5}'],
    ['a = "%{ if b }"', 'Unexpected end of template', '%{ if b }'],
    ['a = "%{ if b }%{ endfor }"', 'Unexpected endfor directive', '%{ endfor }'],
    ['a = "%{http_code}"', 'Invalid template control keyword', 'http_code'],
  ])('%j', (text, summary, culprit) => {
    expect(problemsOf(text)).toEqual([[summary, culprit]]);
  });

  test('are reported together, each once', () => {
    const { diagnostics, isComplete } = read(
      [
        'job "a" {',
        "  b = 'x'",
        '  c {',
        '    d = [1 2,',
        '      3]',
        '    e = "${f g}"',
        '  }',
        '  h = 1,',
        '  i = 1',
        '}',
      ].join('\n'),
    );
    expect(diagnostics.map(({ range }) => formatRange(range))).toEqual(
      ['2,7-8', '4,12-13', '6,14-15', '8,8-9'].map((place) => `test.hcl:${place}`),
    );
    expect(isComplete).toBe(false);
  });
});
