import { convert, identityOf, set, toOneType } from '../convert.ts';
import { MAX_GENERATED_ITEMS } from '../limits.ts';
import { ANY } from '../type.ts';
import { list, type Sequence, tuple, type Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, variadic } from './define.ts';
import { requireSequence, sequence } from './parameters.ts';

const sets = sequence('sets');

export const setFunctions: FunctionFamily = {
  setintersection: variadic([sets], sets, (first, rest) => set(ofOneType([first, ...rest]).reduce(intersect))),
  setproduct: variadic([sets, sets], sets, (first, second, rest) => product([first, second, ...rest])),
  setunion: variadic([sets], sets, (first, rest) => set(ofOneType([first, ...rest]).flat())),
};

const ofOneType = (sequences: readonly Sequence[]): (readonly Value[])[] =>
  toOneType(sequences.map((each) => convert(each, { kind: 'list', element: ANY }))).map(
    (each) => requireSequence(each).items,
  );

function intersect(a: readonly Value[], b: readonly Value[]): Value[] {
  const members = new Set(b.map(identityOf));
  return a.filter((item) => members.has(identityOf(item)));
}

function product(factors: readonly Sequence[]): Value {
  const count = factors.reduce((total, { items }) => total * items.length, 1);
  if (count * factors.length > MAX_GENERATED_ITEMS)
    throw new ValueError(`more than ${MAX_GENERATED_ITEMS} values would be generated`);
  const columns = factors.map(({ items }) => toOneType(items));
  const rows = Array.from({ length: count }, (_, row) => {
    // Like an odometer: the last column changes fastest.
    let period = count;
    return columns.map((items) => {
      period /= items.length;
      return items[Math.floor(row / period) % items.length] ?? null;
    });
  });
  return (factors.some(({ kind }) => kind === 'set') ? set : list)(rows.map(tuple));
}
