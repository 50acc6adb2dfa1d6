import { describe, expect, test } from 'vitest';
import { messagesOf, problemsOf, resultOf } from './reading.ts';

describe('expressions', () => {
  test.each([
    ['1 + 2 * 3 - -4', 11],
    ['(1 +\n 2) * 3', 9],
    ['10 - 4 - 3', 3],
    ['[-7 % 3, 7.5 % 2, 5 % 0]', [-1, 1.5, 5]],
    ['"2" * "1e3"', 2000],
    ['1 < 2 == true && !false || false', true],
    ['[1 == "1", [1] == [1.0], {a = 1} != {a = 2}, null == null]', [false, true, true, true]],
    ['false ? 1 : true ? 2 : 3', 2],
    ['true ? 1 : "a"', '1'],
    ['true ? [1] : ["a", "b"]', ['1']],
    ['true ? {a = 1} : {b = "x"}', { a: '1' }],
    ['true ? {a = 1, b = 2} : {b = "x", a = 3}', { a: 1, b: '2' }],
    ['true ? null : 1', null],
    ['true ? 1 : [][0]', 1],
    ['{ a = 1, "b.c" : 2\n (1 + 1) = 3, null = 4 }', { a: 1, 'b.c': 2, 2: 3, null: 4 }],
    ['[[1, 2], ][0].1', 2],
    ['{a = {b = 1}}["a"].b', 1],
    ['[{a = [1]}, {a = [2]}][*].a[0]', [1, 2]],
    ['[{a = [1]}, {a = [2]}].*.a[0]', [1]],
    ['[null[*], "a"[*]]', [[], ['a']]],
    ['[for i, v in ["a", "b", "c"] : "${i}${v}" if i != 1]', ['0a', '2c']],
    ['{\n for k, v in {b = 1, a = 1, c = 2} :\n v => k...\n}', { 1: ['a', 'b'], 2: ['c'] }],
    ['[for k, v in setunion(["b", "a"]) : k]', ['a', 'b']],
    ['[for x in [1] : [for x in [x + 1] : x]]', [[2]]],
    ['max(1, [5, 2]...)', 5],
  ])('%s', (expression, expected) => {
    expect(resultOf(expression)).toEqual(expected);
  });

  test.each([
    ['1 + "a"', 'Invalid operand', '"a"'],
    ['1 / 0', 'Operation failed', '1 / 0'],
    ['1e1000 * 1e1000', 'Operation failed', '1e1000 * 1e1000'],
    ['1 ? 2 : 3', 'Incorrect condition type', '1'],
    ['true ? 1 : [1]', 'Inconsistent conditional result types', 'true ? 1 : [1]'],
    ['[1][1]', 'Invalid index', '[1]'],
    ['[1, 2][0.5]', 'Invalid index', '[0.5]'],
    ['{a = 1}.b', 'Unsupported attribute', '.b'],
    ['null.a', 'Attempt to get attribute from null value', '.a'],
    ['{a.b = 1}', 'Ambiguous attribute key', 'a.b'],
    ['"a${null}"', 'Invalid template interpolation value', 'null'],
    ['[for x in 1 : x]', 'Iteration over non-iterable value', '1'],
    ['{for x in [1, 1] : x => 2}', 'Duplicate object key', 'x'],
    ['uper("a")', 'Call to unknown function', 'uper'],
    ['upper()', 'Not enough function arguments', 'upper()'],
    ['upper("a", "b")', 'Too many function arguments', '"b"'],
    ['upper([])', 'Invalid function argument', '[]'],
    ['max(1...)', 'Invalid expanding argument value', '1'],
    ['attr[1 + 1]', 'Invalid index', '[1 + 1]'],
  ])('%s is refused', (expression, summary, culprit) => {
    expect(problemsOf(`x = ${expression}`)).toEqual([[summary, culprit]]);
  });

  test('reports every bad item of a list', () => {
    expect(problemsOf('x = [-"a", 1, !"b"]').map(([, culprit]) => culprit)).toEqual(['"a"', '"b"']);
  });
});

describe('a number as text', () => {
  test.each([
    ['007', '7'],
    ['1.50', '1.5'],
    ['0.1 + 0.2', '0.3'],
    ['-1e-20', '-0.00000000000000000001'],
    ['1e200', `1${'0'.repeat(200)}`],
    ['9007199254740993 * 10', '90071992547409930'],
    ['1 / 3', `0.${'3'.repeat(154)}5`],
  ])('%s', (expression, text) => {
    expect(resultOf(`"=\${${expression}}"`)).toBe(`=${text}`);
  });
});

describe('templates', () => {
  test.each([
    [String.raw`"\t\"\\\u00e9\U0001F600"`, '\t"\\é😀'],
    ['"e\u0301"', '\u00e9'],
    ['"$${a} %%{b} $$c 5% $$${d}"', '${a} %{b} $$c 5% $${d}'],
    ['"${[1]}"', [1]],
    ['"${1}${true}"', '1true'],
    ['"${"a${{b = "}"}.b}"}!"', 'a}!'],
    ['"a ${~ "b" ~} c"', 'abc'],
    ['"%{ if false }a%{ else }b%{ endif }%{ if false }c%{ endif }"', 'b'],
    ['"%{ for i, v in ["x", "y"] }${i}${v}%{ endfor }"', '0x1y'],
    ['<<E\n  a\\n "b"\n NOT E\n  E', '  a\\n "b"\n NOT E\n'],
    ['<<E\nE', ''],
    ['<<-E\n    a\n\n  \n     ${"b"}\n   E', 'a\n\n  \n b\n'],
    ['<<-E\n  a\n${"b"}\n  E', '  a\nb\n'],
    ['<<E\n%{ for x in [1, 2] ~}\n  ${x}\n  %{~ endfor ~}\n\n z\nE', '  1\n  2\n\n z\n'],
  ])('%j', (expression, expected) => {
    expect(resultOf(expression)).toEqual(expected);
  });
});

describe('an unknown name', () => {
  test.each([
    ['attr.cpu.arch', '${attr.cpu.arch}'],
    ['True', '${True}'],
    ['":${NOMAD_PORT_http}/${1 + 1}"', ':${NOMAD_PORT_http}/2'],
    ['"${ meta.a-b }"', '${ meta.a-b }'],
    ['"${attr["x.y"][0]}"', '${attr["x.y"][0]}'],
    ['"${ false ? x : y }"', '${y}'],
    ['upper(node.class)', '${NODE.CLASS}'],
  ])('%s is left for run time', (expression, text) => {
    expect(resultOf(expression)).toBe(text);
  });

  test('can be refused', () => {
    expect(messagesOf('x = locl.a', { unknownNames: 'refuse' })).toBe(
      'test.hcl:1,5-9: Unknown variable; There is no variable named "locl". Did you mean "local"?',
    );
  });
});
