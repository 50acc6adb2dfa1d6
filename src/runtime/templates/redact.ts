import { redacted } from '../../base/redaction.ts';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const textsIn = (value: unknown): string[] =>
  isObject(value) ? Object.values(value).flatMap(textsIn) : typeof value === 'string' ? [value] : [];

/** A variable has its secrets in `Items`, and an answer of Vault in `found`. */
const secretsIn = (answer: unknown): string[] =>
  isObject(answer) ? textsIn([Reflect.get(answer, 'Items'), Reflect.get(answer, 'found')]) : [];

/** Whoever may read a job reads its tasks' events, so an error must not repeat the value of a variable or a secret. */
export const withoutSecrets = (message: string, answers: readonly unknown[]): string =>
  redacted(message, answers.flatMap(secretsIn), { mark: '[redacted]', short: 'quoted' });
