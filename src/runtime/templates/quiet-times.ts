import { MILLISECOND, type Nanos, SECOND } from '../../base/time.ts';
import type { Template } from '../../jobspec/types.ts';

/** Long enough for one rollout step's changes to be rendered together. */
const DEFAULT_WAIT = { min: 500 * MILLISECOND, max: 5 * SECOND };

/** As in Nomad, for a `wait` that has only a `min`. */
const MAX_PER_MIN = 4;

interface Unsettled {
  readonly change: string;
  readonly first: Nanos;
  readonly last: Nanos;
}

/** A template is due when its inputs have been still for `wait.min`, or have kept changing for `wait.max`. */
export class QuietTimes {
  readonly #unsettled = new Map<Template, Unsettled>();

  /** Those to render now, and when the next will be. A change is undefined for a template that is up to date. */
  takeDue(changes: ReadonlyMap<Template, string | undefined>, now: Nanos): { due: Template[]; nextAt: Nanos } {
    const due: Template[] = [];
    let nextAt = Infinity;
    for (const [template, change] of changes) {
      const dueAt = change === undefined ? Infinity : this.#dueAt(template, change, now);
      if (dueAt <= now) due.push(template);
      else nextAt = Math.min(nextAt, dueAt);
      if (dueAt <= now || change === undefined) this.#unsettled.delete(template);
    }
    return { due, nextAt };
  }

  #dueAt(template: Template, change: string, now: Nanos): Nanos {
    const before = this.#unsettled.get(template);
    const unsettled = before?.change === change ? before : { change, first: before?.first ?? now, last: now };
    this.#unsettled.set(template, unsettled);
    const { min, max } = waitOf(template);
    return Math.min(unsettled.last + min, unsettled.first + max);
  }
}

function waitOf({ Wait }: Template): typeof DEFAULT_WAIT {
  const min = Wait?.Min ?? Math.min(DEFAULT_WAIT.min, Wait?.Max ?? Infinity);
  return { min, max: Wait?.Max ?? (Wait?.Min ? MAX_PER_MIN * min : DEFAULT_WAIT.max) };
}
