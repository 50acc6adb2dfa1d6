import { compilePattern } from '../placement/constraints.ts';

/** A step of the program that re2js makes of a pattern. Walking that spares us a second parser of Go's syntax. */
interface Step {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  readonly runes: ArrayLike<number>;
  matchRune(rune: number): boolean;
}

const OP = { fork: [1, 2], fail: 5, match: 6, literal: 9, reads: [8, 9, 10, 11] };

/** What a name is best made of, in order. */
const PLAIN = [...'abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.'];

const MOST_EXAMPLES = 200;

/** Short texts that a pattern matches, the likeliest names first. None if it is malformed or matches nothing. */
export function examplesOf(pattern: string): string[] {
  const compiled = compilePattern(pattern);
  if (!compiled) return [];
  const { inst: steps, start }: { readonly inst: readonly Step[]; readonly start: number } = compiled.re2().prog;
  const distances = distancesToMatch(steps);
  if (distances[start] === Infinity) return [];
  const walks = Array.from({ length: MOST_EXAMPLES }, (_, variant) => walk(steps, distances, start, variant));
  // A walk passes over anchors and word boundaries, so not every one matches.
  const examples = [...new Set(walks)].filter((text) => compiled.matcher(text).find());
  const isTidy = (text: string): boolean => /^[a-z\d](.*[a-z\d])?$/i.test(text);
  return [...examples.filter(isTidy), ...examples.filter((text) => !isTidy(text))];
}

const waysOn = ({ op, out, arg }: Step): number[] =>
  OP.fork.includes(op) ? [out, arg] : op === OP.fail || op === OP.match ? [] : [out];

function distancesToMatch(steps: readonly Step[]): number[] {
  const distances = steps.map(({ op }): number => (op === OP.match ? 0 : Infinity));
  const waysIn = steps.map((): number[] => []);
  for (const [at, step] of steps.entries()) for (const next of waysOn(step)) waysIn[next]?.push(at);
  const queue = distances.flatMap((distance, at) => (distance === 0 ? at : []));
  for (const at of queue) {
    for (const earlier of waysIn[at] ?? []) {
      if (distances[earlier] !== Infinity) continue;
      distances[earlier] = (distances[at] ?? 0) + 1;
      queue.push(earlier);
    }
  }
  return distances;
}

/** The digits of `variant` make the choices. Once they run out, it takes the shortest way to the end. */
function walk(steps: readonly Step[], distances: readonly number[], start: number, variant: number): string {
  let [text, digits] = ['', variant];
  const choose = <Option>(options: readonly Option[]): Option | undefined => {
    const option = options[digits % options.length];
    digits = Math.floor(digits / (options.length || 1));
    return option;
  };
  const distance = (at: number): number => distances[at] ?? Infinity;
  for (let step = steps[start]; step; ) {
    if (OP.reads.includes(step.op)) text += choose(lettersFor(step)) ?? '';
    const ways = waysOn(step).filter((at) => distance(at) < Infinity);
    step = steps[choose(ways.sort((a, b) => distance(a) - distance(b))) ?? -1];
  }
  return text;
}

function lettersFor(step: Step): string[] {
  const plain = step.op === OP.literal ? [] : PLAIN.filter((letter) => step.matchRune(letter.charCodeAt(0)));
  return plain.length > 0 ? plain : [String.fromCodePoint(step.runes[0] ?? 0)];
}
