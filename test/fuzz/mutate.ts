// What all targets share: awkward values, and ways to damage a text.

import type { Dice } from '../simulation/dice.ts';

export const words = (text: string) => text.trim().split(/\s+/);

export const some = <Item>(dice: Dice, most: number, make: () => Item, least = 0): Item[] =>
  Array.from({ length: least + dice.below(most - least + 1) }, make);

/** Runs one of the makers. */
export const either = <Item>(dice: Dice, ...makers: (() => Item)[]): Item => dice.pick(makers)();

export const INHERITED_NAMES = words('__proto__ constructor prototype toString valueOf hasOwnProperty length toJSON');

const CHARACTERS = [...' \t\n\r\0\x1b\x7f\uFEFF\u2028éßİ😀"\'`\\/.,:;*?%$#@&|=-+_~^()[]{}<>a0', '\ud800', '\udc80'];

const TEXTS = [
  '',
  ...words(String.raw`a 0 -1 1.5 1e999 0x10 9223372036854775808 NaN true null .. ../a /a/b a.b a=b a,b 1h -1s 9999999h
    10.0.0.0/8 ::/0 ::1 0.0.0.0/0 2020-02-29T00:00:00Z 0000-01-01T00:00:00Z 9999-12-31T23:59:60+23:59 2006-01-02 YYYY UTC
    Europe/Oslo %s %d %v %q %x %9999999d %.9999f %[2]*d %#v (a*)*b (?P<n>a)|b a{1000} [a- \pL $1 1.2.3-a >=1.0 ~>1 YQ==
    {"a":[1,null]} {"__proto__":{"a":1}} [[1],{}] &a *a !!int <<: http://[ http://a.test/%zz git::a`),
  'a: ',
  '- ',
  '? ',
  'a: &a [*a]',
];

export const NUMBERS = [
  0,
  1,
  2,
  3,
  -1,
  0.5,
  10,
  100,
  255,
  65536,
  1e6,
  1e9,
  2 ** 31,
  6e10,
  2 ** 53,
  2 ** 63,
  -(2 ** 63),
];

/** Mostly just past a limit on depth, and now and then past what the stack or a quadratic loop would bear. */
export const manyTimes = (dice: Dice) =>
  dice.oneIn(12) ? dice.pick([5000, 50_000]) : dice.pick([2, 20, 99, 260, 600]);

export function oddText(dice: Dice): string {
  const piece = () => dice.pick(dice.pick([TEXTS, TEXTS, CHARACTERS, INHERITED_NAMES]));
  if (dice.oneIn(20)) return piece().repeat(manyTimes(dice)) + piece();
  return some(dice, dice.oneIn(3) ? 5 : 1, piece, 1).join('');
}

const LONGEST_TEXT = 1_000_000;

/** Cuts, inserts, moves and repeats. `fragments` are pieces of the text's own language. */
export function damaged(dice: Dice, original: string, fragments: readonly string[]): string {
  let text = original;
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const excerpt = (most: number) => text.slice(dice.below(text.length + 1)).slice(0, 1 + dice.below(most));
    const added = either(
      dice,
      () => '',
      () => dice.pick(CHARACTERS),
      () => dice.pick(fragments),
      () => excerpt(80),
      () => (dice.oneIn(2) ? dice.pick(fragments) : excerpt(12)).repeat(manyTimes(dice)),
    );
    const at = dice.below(text.length + 1);
    text = text.slice(0, at) + added + text.slice(at + dice.pick([0, 0, 1, dice.below(12)]));
  }
  return text.slice(0, LONGEST_TEXT);
}
