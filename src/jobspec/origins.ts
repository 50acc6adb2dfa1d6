import type { Range } from '../hcl/diagnostic.ts';
import type { Path } from './problem.ts';

interface Origin {
  readonly range: Range;
  /** Asked only when there is a problem to point at, so a sound file pays nothing for it. */
  rangeOf(key: string): Range | undefined;
}

/** A symbol survives `{ ...block }`, which is how shorthands are expanded. */
const ORIGIN = Symbol('origin');

interface Traced {
  readonly [ORIGIN]?: Origin;
  readonly [step: string | number]: Traced | null | undefined;
}

/** Marks an object with where it was written, and where each of its keys was. */
export function withOrigin<Of extends object>(object: Of, origin: Origin): Of {
  (object as { [ORIGIN]?: Origin })[ORIGIN] = origin;
  return object;
}

/** For an object that goes into the job as it is: a copy or a comparison does not see the mark. */
export const withHiddenOrigin = <Of extends object>(object: Of, origin: Origin): Of =>
  Object.defineProperty(object, ORIGIN, { value: origin });

/** Where the part at `path` was written; if it was not, then the nearest part around it. */
export function originOf(root: object, path: Path): Range | undefined {
  let current: Traced | null | undefined = root as Traced;
  let range = current[ORIGIN]?.range;
  for (const step of path) {
    const next: Traced | null | undefined = current?.[step];
    range = next?.[ORIGIN]?.range ?? current?.[ORIGIN]?.rangeOf(String(step)) ?? range;
    current = next;
  }
  return range;
}
