import type { Range } from '../hcl/diagnostic.ts';
import type { Path } from './problem.ts';

interface Origin {
  readonly range: Range;
  readonly parts: ReadonlyMap<string, Range>;
}

/** A symbol survives `{ ...block }`, which is how shorthands are expanded, and JSON leaves it out. */
const ORIGIN = Symbol('origin');

interface Traced {
  readonly [ORIGIN]?: Origin;
  readonly [step: string | number]: Traced | null | undefined;
}

/** Marks an object with where it was written, and where each of its keys was. */
export const withOrigin = <Of extends object>(object: Of, range: Range, parts: ReadonlyMap<string, Range>): Of =>
  Object.assign(object, { [ORIGIN]: { range, parts } });

/** Where the part at `path` was written; if it was not, then the nearest part around it. */
export function originOf(root: object, path: Path): Range | undefined {
  let current: Traced | null | undefined = root as Traced;
  let range = current[ORIGIN]?.range;
  for (const step of path) {
    const next: Traced | null | undefined = current?.[step];
    range = next?.[ORIGIN]?.range ?? current?.[ORIGIN]?.parts.get(String(step)) ?? range;
    current = next;
  }
  return range;
}
