/** Shorter values occur in any sentence by chance, so they are taken out only where they are quoted. */
const SHORTEST_BARE = 4;

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

const textsIn = (value: unknown): string[] =>
  isObject(value) ? Object.values(value).flatMap(textsIn) : typeof value === 'string' ? [value] : [];

/** A variable has its secrets in `Items`, and an answer of Vault in `found`. */
const secretsIn = (answer: unknown): string[] =>
  isObject(answer) ? textsIn([Reflect.get(answer, 'Items'), Reflect.get(answer, 'found')]) : [];

/** Whoever may read a job reads its tasks' events, so an error must not repeat the value of a variable or a secret. */
export function withoutSecrets(message: string, answers: readonly unknown[]): string {
  const values = answers.flatMap(secretsIn).filter(Boolean);
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, value) => {
      const unquoted = text.replaceAll(JSON.stringify(value), '"[redacted]"');
      return value.length < SHORTEST_BARE ? unquoted : unquoted.replaceAll(value, '[redacted]');
    }, message);
}
