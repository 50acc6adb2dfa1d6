// Guesses at values. The scheduler's own comparisons decide which of them will do.

import { members } from '../placement/constraints.ts';
import { examplesOf } from './regexp-examples.ts';

/** Values that may stand on one side of an operator, the plainest first, given what is on the other. */
export function candidatesFor(operator: string, side: 'left' | 'right', other: string): string[] {
  switch (operator) {
    case '=':
    case '==':
    case 'is':
      return [other];
    case '<':
    case '<=':
    case '>':
    case '>=':
      return neighboursOf(other);
    case 'regexp':
      return side === 'left' ? examplesOf(other) : [other, '.*'];
    case 'version':
    case 'semver':
      return members(other).flatMap((bound) => versionsAround(bound.replace(/^[~<>!=\s]+/, '')));
    case 'set_contains':
    case 'set_contains_all':
      return [other, ...members(other)];
    case 'set_contains_any':
      return members(other);
    case 'is_set':
      return ['true'];
    default:
      return [];
  }
}

/** Numbers compare as numbers, and all else as text. */
function neighboursOf(text: string): string[] {
  const number = text.trim() === '' ? Number.NaN : Number(text);
  if (!Number.isFinite(number)) return [text, `${text}1`, text.slice(0, -1), '0', ''];
  return [text, ...[1, -1, 0.5, -0.5, 0.001, -0.001].map((step) => String(number + step))];
}

function versionsAround(bound: string): string[] {
  const [major = 0, minor = 0, patch = 0] = bound.match(/\d+/g)?.map(Number) ?? [];
  const near = [
    [major, minor, patch],
    [major, minor, patch + 1],
    [major, minor + 1, 0],
    [major + 1, 0, 0],
    [major, minor, patch - 1],
    [major, minor - 1, 0],
    [major - 1, 0, 0],
  ];
  return [bound, ...near.filter((parts) => Math.min(...parts) >= 0).map((parts) => parts.join('.'))];
}

/** Enough for every node of one job to have a value of its own. */
const MOST_NUMBERED = 100;
/** Only the first few of each list are combined, since the product grows fast. */
const MOST_COMBINED = 4;

/**
 * Every value worth trying for one target: what each of its constraints suggests, then blends of those for several
 * constraints at once, then numbered variations for nodes that must differ. `stem` is for when nothing suggests any.
 */
export function* valuesFrom(suggestions: readonly (readonly string[])[], stem: string): Generator<string> {
  const lists = suggestions.filter(({ length }) => length > 0);
  yield* lists.flat();
  const heads = lists.map((list) => list.slice(0, MOST_COMBINED));
  const firsts = lists.map(([first = '']) => first);
  const pairs = heads.flatMap((some) =>
    heads.flatMap((others) => (some === others ? [] : some.flatMap((one) => others.map((other) => [one, other])))),
  );
  const blends = lists.length > 1 ? [firsts, ...pairs] : [];
  for (const separator of [',', '-', '']) yield* blends.map((parts) => parts.join(separator));
  const stems = [...heads.flat(), stem];
  for (let number = 1; number <= MOST_NUMBERED; number++) {
    for (const each of stems) {
      if (each !== '' && Number.isFinite(Number(each))) yield* [1, -1].map((sign) => `${Number(each) + sign * number}`);
      yield* [`${each}${number}`, `${each}.${number}`, `${number}${each}`, `${each},${number}`];
    }
  }
}
