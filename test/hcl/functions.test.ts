import { describe, expect, test } from 'vitest';
import { messagesOf, resultOf } from './reading.ts';

describe('functions', () => {
  test.each([
    ['chomp("a\\r\\n\\n")', 'a'],
    ['indent(2, "a\\nb")', 'a\n  b'],
    ['join(",", [1, true], ["a"])', '1,true,a'],
    ['[upper("ßé"), lower("ÀB"), title("a_b c-d élan")]', ['ßÉ', 'àb', 'A_b C-D Élan']],
    ['[replace("ab", "a", "$&"), replace("ab", "", "-")]', ['$&b', '-a-b-']],
    ['regex_replace("hello", "(l+)(?P<x>o)", "[$1|$${x}|$1a|$$]")', 'he[ll|o||$]'],
    ['regex_replace("baac", "a*", "-")', '-b-c-'],
    [
      '[split(",", "a,b"), split("", "ab")]',
      [
        ['a', 'b'],
        ['a', 'b'],
      ],
    ],
    ['[strlen("👩‍👩‍👧a"), strrev("a👍🏽"), reverse("ab")]', [2, '👍🏽a', 'ba']],
    [`strlen("a${'👍🏽'.repeat(300)}")`, 301],
    ['[substr("hello", 1, 2), substr("hello", -3, -1), substr("hello", 9, 1)]', ['el', 'llo', '']],
    [
      '[trim("?!a?b!", "!?"), trimspace(" a\\n"), trimprefix("aab", "a"), trimsuffix("abb", "b")]',
      ['a?b', 'a', 'ab', 'ab'],
    ],
    ['format("%v %#v %q %t %%", [1], "a", "b", true)', '[1] "a" "b" true %'],
    ['format("%5.2f|%-4s|%03d|%#x|%+d|%.2s", 3.14159, "a", 5, 255, 1, "abc")', ' 3.14|a   |005|0xff|+1|ab'],
    ['format("%.2e %g %v %v", 9.999, 0.5, 123456, 1000000)', '1.00e+01 0.5 123456 1e+06'],
    ['format("%[2]s %[1]s %s", "a", "b")', 'b a b'],
    ['formatlist("%s-%s", ["a", "b"], "x")', ['a-x', 'b-x']],
    ['chunklist([1, 2, 3], 2)', [[1, 2], [3]]],
    ['[coalesce(null, 1, "a"), coalesce("", "b"), coalescelist([], [1])]', ['1', '', [1]]],
    ['compact(["a", "", null, 1])', ['a', '1']],
    [
      '[concat([1], ["a"]), concat(range(1), split(",", "a"))]',
      [
        [1, 'a'],
        ['0', 'a'],
      ],
    ],
    ['[contains([1], 1), contains([1], "1")]', [true, false]],
    ['distinct([2, "2", 1])', ['2', '1']],
    ['[element([1, 2], 5), element([1, 2], -2), index([1, 2], 1)]', [2, 1, 2]],
    ['flatten([[1, [2]], null])', [1, 2, null]],
    [
      '[keys({b = 1, a = 2}), values({b = 1, a = 2})]',
      [
        ['a', 'b'],
        [2, 1],
      ],
    ],
    ['[length([1]), lookup({a = 1}, "a", 2), lookup({a = 1}, "b", "x")]', [1, 1, 'x']],
    ['merge({a = 1}, null, {a = 2, b = 3})', { a: 2, b: 3 }],
    [
      '[range(2), range(2, 0), range(0, 1, 0.5)]',
      [
        [0, 1],
        [2, 1],
        [0, 0.5],
      ],
    ],
    ['[slice([1, 2, 3], 1, 2), sort([10, 9])]', [[2], ['10', '9']]],
    ['zipmap(["a", "b"], [1, "x"])', { a: 1, b: 'x' }],
    ['[setunion([10, 3], [3]), setintersection([1, 2], [2, 3])]', [[3, 10], [2]]],
    [
      'setproduct(["a", "b"], [1, 2])',
      [
        ['a', 1],
        ['a', 2],
        ['b', 1],
        ['b', 2],
      ],
    ],
    ['[abs(-1.5), ceil(-1.5), floor(-1.5), min(2, 1), signum(-3)]', [1.5, -1, -2, 1, -1]],
    ['[pow(2, -2), log(8, 2), parseint("-fF", 16), parseint("Z", 62)]', [0.25, 3, -255, 61]],
    ['convert({a = [2, "1", 2], b = 1}, object({a = set(number)}))', { a: [1, 2] }],
    ['convert([1, "a"], list(any))', ['1', 'a']],
    ['[try([][0], {}.a, 3), can([][0]), can(1)]', [3, false, true]],
    ['jsonencode({b = "<", a = [1e30, null]})', '{"a":[1000000000000000000000000000000,null],"b":"\\u003c"}'],
    ['jsonencode(jsondecode("{\\"a\\": [12345678901234567890.10, {}]}"))', '{"a":[12345678901234567890.1,{}]}'],
  ])('%s', (expression, expected) => {
    expect(resultOf(expression)).toEqual(expected);
  });

  test.each([
    ['length("abc")', 'strlen'],
    ['length({a = 1})', 'length(keys(...))'],
    ['upper(null)', 'Invalid value for "str" parameter: argument must not be null.'],
    ['format("%d", 1.5)', 'an integer is required'],
    ['format("%s")', 'not enough arguments'],
    ['format("%s", 1, 2)', 'too many arguments'],
    ['formatlist("%s%s", [1], [1, 2])', 'one length'],
    ['regex_replace("a", "(", "")', 'missing closing )'],
    ['element([], 0)', 'empty list'],
    ['range(1025)', 'more than 1024'],
    ['range(1, 5, 0)', 'must not be zero'],
    ['parseint("9", 8)', 'base 8'],
    ['log(0, 2)', 'not a finite number'],
    ['jsondecode("{")', 'invalid JSON'],
    ['convert([{a = "x"}], list(map(number)))', 'element 0: element "a": a number is required'],
    ['try([][0])', 'no expression succeeded (Invalid index)'],
  ])('%s is refused', (expression, message) => {
    expect(messagesOf(`x = ${expression}`)).toContain(message);
  });
});
