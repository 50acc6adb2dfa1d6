// What a template asked of the world, so that it is rendered again only when an answer has changed.
// Comparing its output would not do: one that prints the time would change at every look.

import { createHash, randomInt } from 'node:crypto';
import type { TemplateSource } from '../../template/source.ts';

export type Lookups = Omit<TemplateSource, 'now' | 'random' | 'environment' | 'namespace'> & {
  /** Undefined without a real Vault. */
  vaultToken(): string | undefined;
};

type Question = readonly [lookup: keyof Lookups, ...parameters: unknown[]];

export interface Inputs {
  readonly questions: readonly Question[];
  readonly digest: string;
}

/** The most that `randomInt` takes. */
const RANDOM_STEPS = 2 ** 48 - 1;

export const unpredictable = (): number => randomInt(RANDOM_STEPS) / RANDOM_STEPS;

export const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('base64');

const ask = (lookups: Lookups, [name, ...parameters]: Question): unknown =>
  Reflect.apply(lookups[name], lookups, parameters);

/** Each question is asked once, so that one render sees one world. */
export function recording(lookups: Lookups): { lookups: Lookups; inputs(): Inputs; answers(): unknown[] } {
  const asked = new Map<string, { question: Question; answer: unknown }>();
  const recorded =
    (name: keyof Lookups) =>
    (...parameters: unknown[]): unknown => {
      const question: Question = [name, ...parameters.filter((parameter) => parameter !== undefined)];
      const key = JSON.stringify(question);
      if (!asked.has(key)) asked.set(key, { question, answer: ask(lookups, question) });
      return asked.get(key)?.answer;
    };
  const names = Object.keys(lookups) as (keyof Lookups)[];
  const answers = (): unknown[] => [...asked.values()].map(({ answer }) => answer);
  return {
    lookups: Object.fromEntries(names.map((name) => [name, recorded(name)])) as Lookups,
    inputs: () => ({ questions: [...asked.values()].map(({ question }) => question), digest: digestOf(answers()) }),
    answers,
  };
}

/** What `inputs.digest` would be now. An answer that has become an error counts as changed, so that a render tells why. */
export function digestNow({ questions }: Inputs, lookups: Lookups): string {
  try {
    return digestOf(questions.map((question) => ask(lookups, question)));
  } catch {
    return '';
  }
}
