import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { functionTable } from '../../src/hcl/functions/table.ts';
import { attributesOf, bodyOf, messagesOf, problemsOf, read } from './reading.ts';

const using = (declaration) => `variable "v" {\n${declaration}\n}\nx = var.v\n`;
const variable = (declaration, options) => attributesOf(bodyOf(using(declaration), options)).x;

describe('variables', () => {
  test('come from a flag, else a file, else the environment, else the default', () => {
    const env = { NOMAD_VAR_v: 'env', NOMAD_VAR_undeclared: 'ignored' };
    const varFiles = [
      { name: 'a.hcl', text: 'v = "hcl"' },
      { name: 'b.json', text: '{"v": "json"}' },
    ];
    const cases = [
      {},
      { env },
      { env, varFiles },
      { varFiles: varFiles.toReversed() },
      { env, varFiles, vars: { v: 'flag' } },
    ];
    expect(cases.map((options) => variable('default = "default"', options))).toEqual([
      'default',
      'env',
      'json',
      'hcl',
      'flag',
    ]);
  });

  test.each([
    ['', '[1]', '[1]'],
    ['type = number', '007', 7],
    ['default = 1', '2', 2],
    ['type = bool', 'true', true],
    ['type = list(string)', '[1, "a"]', ['1', 'a']],
    ['type = map(tuple([number]))', '{a = ["1"]}', { a: [1] }],
  ])('with %j read the text %s by type', (declaration, text, expected) => {
    expect(variable(declaration, { vars: { v: text } })).toEqual(expected);
  });

  test('can be declared in short', () => {
    expect(attributesOf(bodyOf('variables {\n a = 1\n b = null\n}\nx = var', { vars: { a: '2' } })).x).toEqual({
      a: 2,
      b: null,
    });
  });

  test.each([
    ['', {}, 'Unset variable "v"', 'variable "v"'],
    ['default = 1', { vars: { v: 'abc' } }, 'Invalid value for variable', 'abc'],
    ['default = 1', { vars: { w: '1' } }, 'Undefined -var variable', undefined],
    ['type = number\ndefault = "a"', {}, 'Invalid default value for variable', '"a"'],
    ['type = list(any)', {}, 'Invalid type specification', 'any'],
    ['default = upper("a")', {}, 'Function calls not allowed', 'upper("a")'],
    ['default = "${X}"', {}, 'Variables not allowed', 'X'],
    ['default = 1\nsensitive = true', {}, 'Unsupported argument', 'sensitive'],
    ['default = 1\n}\nvariable "v" {', {}, 'Duplicate variable', 'variable "v"'],
  ])('with %j and %j have one problem', (declaration, options, summary, culprit) => {
    expect(problemsOf(using(declaration), options)).toEqual([[summary, culprit]]);
  });

  test('are validated once their value is settled', () => {
    const declaration = 'default = 1\nvalidation {\n condition = var.v > 1\n error_message = "Too small."\n}';
    expect(messagesOf(using(declaration))).toContain('test.hcl:2,11-12: Invalid value for variable "v"; Too small.');
    expect(variable(declaration, { vars: { v: '2' } })).toBe(2);
  });

  test('only warn of an undeclared one when not strict', () => {
    const options = { strict: false, varFiles: [{ name: 'a.hcl', text: 'w = 1' }] };
    expect(read(using('default = 1'), options).diagnostics).toMatchObject([
      { severity: 'warning', summary: 'Undefined variable' },
    ]);
  });

  test('mark what used a broken one, and say nothing more', () => {
    const { body, diagnostics } = read(
      'variable "v" {}\nlocals { a = var.v }\nx = [local.a]\ny = try(var.v)\nz = true',
    );
    expect(diagnostics).toHaveLength(1);
    expect(body.attributes.map(({ value }) => value)).toEqual([undefined, undefined, true]);
  });
});

describe('locals', () => {
  test('may use one another in any order', () => {
    expect(attributesOf(bodyOf('x = local.a\nlocals { a = local["b"] + 1 }\nlocals { b = 1 }'))).toEqual({ x: 2 });
  });

  test('name a cycle', () => {
    expect(messagesOf('locals {\n a = local.b\n b = local.a\n}\nx = local.a')).toBe(
      'test.hcl:3,11-13: Cycle in local values; A local value depends on itself: local.a uses local.b uses local.a.',
    );
  });

  test('suggest a name', () => {
    expect(messagesOf('locals { image = 1 }\nx = local.imgae')).toContain('Did you mean "image"?');
  });
});

describe('dynamic blocks', () => {
  test('expand in place, and nest', () => {
    const { blocks } = bodyOf(`
      group "first" {}
      dynamic "group" {
        for_each = { b = [], a = [80, 81] }
        labels   = [group.key]
        content {
          dynamic "port" {
            for_each = group.value
            iterator = each
            content { to = "\${group.key}\${each.key}:\${each.value}" }
          }
        }
      }
      group "last" {}`);
    expect(blocks.map(({ type, labels }) => `${type} ${labels}`)).toEqual([
      'group first',
      'group a',
      'group b',
      'group last',
    ]);
    expect(blocks[1].body.blocks.map(({ body }) => attributesOf(body).to)).toEqual(['a0:80', 'a1:81']);
  });

  test.each([
    ['content {}', 'Missing required argument'],
    ['for_each = []', 'Missing dynamic content block'],
    ['for_each = null\ncontent {}', 'Invalid dynamic for_each value'],
    ['for_each = [1]\nlabels = "a"\ncontent {}', 'Invalid dynamic block label'],
    ['for_each = [1]\niterator = "i"\ncontent {}', 'Invalid dynamic iterator name'],
    ['for_each = [1, 2, 3]\ncontent { x = [][0] }', 'Invalid index'],
  ])('with %j have one problem', (inside, summary) => {
    expect(problemsOf(`dynamic "a" {\n${inside}\n}`).map(([found]) => found)).toEqual([summary]);
  });
});

describe('limits', () => {
  const chain = (length, next) =>
    `locals {\nl0 = "x"\n${Array.from({ length }, (_, at) => `l${at + 1} = ${next(`local.l${at}`)}\n`).join('')}}\nx = local.l${length}`;
  const loops = 'dynamic "a" {\nfor_each = range(1000)\ncontent {\n'.repeat(3) + '}\n}\n'.repeat(3);

  test.each([
    ['a huge file', ' '.repeat(5e6), 'File too large'],
    ['deep blocks', 'a {\n'.repeat(1e4), 'Nested too deeply'],
    ['deep templates', `x = ${'"${'.repeat(1e4)}`, 'Nested too deeply'],
    ['a long sum', `x = 1${'+1'.repeat(1e4)}`, 'Nested too deeply'],
    ['a deep value', chain(300, (last) => `[${last}]`), 'Nested too deeply'],
    ['a string that doubles', chain(60, (last) => `"\${${last}}\${${last}}"`), 'Expansion too large'],
    ['a list that doubles', chain(60, (last) => `[${last}, ${last}]`), 'Expansion too large'],
    ['nested dynamic blocks', loops, 'Expansion too large'],
    ['loops inside try', 'x = try([for a in range(1024) : [for b in range(1024) : 1]], 1)', 'Expansion too large'],
    ['endless mistakes', '@\n'.repeat(1000), 'Too many problems'],
  ])('refuse %s', (_, text, summary) => {
    const { diagnostics, isComplete } = read(text);
    expect([diagnostics.at(-1).summary, isComplete]).toEqual([summary, false]);
  });

  test.each([
    ['indent(1e12, "a\\nb")', 'longer than'],
    ['format("%999999999999s", "a")', 'longer than'],
    ['setproduct(range(1000), range(1000))', 'more than'],
    [`true ? ${'['.repeat(90)}1${']'.repeat(90)} : ${'['.repeat(90)}true${']'.repeat(90)}`, 'consistent types'],
  ])('refuse call or condition %#', (expression, message) => {
    expect(messagesOf(`x = ${expression}`)).toContain(message);
  });
});

describe('no input ends in anything but a body and diagnostics', () => {
  const isSound = (text) => {
    const { diagnostics, isComplete } = read(text);
    const isInFile = ({ range }) =>
      !range || (range.start >= 0 && range.start <= range.end && range.end <= text.length);
    return (isComplete || diagnostics.length > 0) && diagnostics.every(isInFile);
  };

  test('for a jumble of tokens', () => {
    const symbols =
      '" ${ %{ ~} { } [ ] ( ) = , . * ? : ... => - /* # \\ $ a 1 1e9999 for in if else endif dynamic variable locals 😀';
    const pieces = fc.constantFrom(...symbols.split(' '), ' ', '\n', '\r\n', 'x = ', 'b {\n', '<<-E\n', '\nE\n');
    const texts = fc.array(pieces, { maxLength: 25, size: 'max' }).map((parts) => parts.join(''));
    fc.assert(
      fc.property(
        fc.oneof(
          texts,
          texts.map((text) => `x = ${text}`),
          fc.string({ unit: 'binary' }),
        ),
        isSound,
      ),
      { seed: 1, numRuns: 4000 },
    );
  });

  test('for well-formed expressions of any types', () => {
    const atoms = [
      '0',
      '-1',
      '2',
      '0.5',
      '1e300',
      '""',
      '"a"',
      '"%5.2g"',
      '"é("',
      'true',
      'null',
      '[]',
      '{}',
      'v',
      'var',
      'string',
    ];
    const { expression } = fc.letrec((tie) => {
      const any = tie('expression');
      const names = fc.constantFrom(...functionTable(undefined).keys());
      const forms = [
        '[@, @]',
        '{a = @, (@) = 1}',
        '(@ + @)',
        '(@ % @)',
        '(@ == @)',
        '(true ? @ : @)',
        '(@)[@]',
        '(@)[*].a',
        '"${@}${@}"',
        '[for v in @ : @]',
      ];
      return {
        expression: fc.oneof(
          { maxDepth: 3 },
          fc.constantFrom(...atoms),
          fc
            .tuple(fc.constantFrom(...forms), any, any)
            .map(([form, a, b]) => form.replace('@', () => a).replace('@', () => b)),
          fc.tuple(names, fc.array(any, { maxLength: 3 })).map(([name, args]) => `${name}(${args})`),
        ),
      };
    });
    fc.assert(
      fc.property(expression, (text) => isSound(`x = ${text}`)),
      { seed: 1, numRuns: 4000 },
    );
  });
});
