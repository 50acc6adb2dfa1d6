import type { RE2JS } from 're2js';
import { remember } from '../../base/collections.ts';
import { mayLookAhead, patternsComplaint } from '../../base/pattern-limits.ts';
import { type Budget, checkLength } from '../budget.ts';
import { fail } from '../error.ts';
import { regexLibrary } from '../libraries.ts';
import { type Parameter, text } from './define.ts';

const STEPS_TO_COMPILE = 500;
const STEPS_PER_SEARCH = 20;
/** At worst a search tries every instruction of the pattern on every character that is left. */
const TRIES_PER_STEP = 16;

export interface Match {
  readonly start: number;
  readonly end: number;
  /** By number or name; empty if there is no such group. */
  group(name: string): string;
}

/** One of Go's regular expressions, which pays for its work. */
export class Regex {
  readonly #compiled: RE2JS;
  readonly #budget: Budget;
  readonly #mayLookAhead: boolean;

  constructor(pattern: string, budget: Budget) {
    const { RE2JS, RE2JSException } = regexLibrary();
    const complaint = patternsComplaint([pattern]);
    if (complaint) fail(complaint);
    try {
      this.#compiled = RE2JS.compile(pattern);
    } catch (error) {
      if (error instanceof RE2JSException) fail(error.message);
      throw error;
    }
    this.#budget = budget;
    this.#mayLookAhead = mayLookAhead(pattern);
    budget.spend(STEPS_TO_COMPILE + this.#compiled.programSize() * 10);
  }

  /** A match's groups can be read only until the next is asked for. */
  *matches(subject: string): Generator<Match, undefined> {
    const stepsFrom = (at: number): number => ((subject.length - at) * this.#compiled.programSize()) / TRIES_PER_STEP;
    this.#budget.spend(STEPS_PER_SEARCH + stepsFrom(0));
    const matcher = this.#compiled.matcher(subject);
    const named = new Map(Object.entries(this.#compiled.namedGroups()));
    const group = (name: string): string => {
      const number = /^\d+$/.test(name) ? Number(name) : named.get(name);
      return number !== undefined && number <= matcher.groupCount() ? (matcher.group(number) ?? '') : '';
    };
    let previousEnd: number | undefined;
    while (matcher.find()) {
      // Go ignores an empty match that touches the one before.
      if (matcher.end() !== previousEnd) yield { start: matcher.start(), end: matcher.end(), group };
      previousEnd = matcher.end();
      this.#budget.spend(STEPS_PER_SEARCH + (this.#mayLookAhead ? stepsFrom(previousEnd) : 0));
    }
  }

  test(subject: string): boolean {
    return !this.matches(subject).next().done;
  }

  /** `$1`, `${1}` and `$name` stand for groups, and `$$` is a dollar. */
  replace(subject: string, replacement: string): string {
    let [result, copiedTo] = ['', 0];
    for (const { start, end, group } of this.matches(subject)) {
      this.#budget.spend(replacement.length / 4);
      result += subject.slice(copiedTo, start);
      result += replacement.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
        const name = bare ?? braced;
        const part = name === undefined ? '$' : group(name);
        this.#budget.spendOnText(part.length);
        return part;
      });
      copiedTo = end;
      checkLength(result.length);
    }
    return result + subject.slice(copiedTo);
  }
}

/** A loop compiles its pattern once. Each render has a budget of its own, and so patterns of its own. */
const compiledIn = new WeakMap<Budget, Map<string, Regex>>();

export const regex: Parameter<Regex> = {
  expected: 'a regular expression in a string',
  read(value, budget) {
    const pattern = text.read(value, budget);
    const compiled = compiledIn.get(budget) ?? new Map<string, Regex>();
    compiledIn.set(budget, compiled);
    return pattern === undefined ? undefined : remember(compiled, pattern, () => new Regex(pattern, budget));
  },
};
