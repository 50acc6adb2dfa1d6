/** Shorter values occur in any sentence by chance, so they are taken out only where they are quoted. */
const SHORTEST_BARE = 4;

const itemsOf = (answer: unknown): string[] =>
  typeof answer === 'object' && answer !== null && 'Items' in answer ? Object.values(answer.Items as object) : [];

/** Whoever may read a job reads its tasks' events, so an error must not repeat a variable's value. */
export function withoutSecrets(message: string, answers: readonly unknown[]): string {
  const values = answers.flatMap(itemsOf).filter(Boolean);
  return values
    .toSorted((a, b) => b.length - a.length)
    .reduce((text, value) => {
      const unquoted = text.replaceAll(JSON.stringify(value), '"[redacted]"');
      return value.length < SHORTEST_BARE ? unquoted : unquoted.replaceAll(value, '[redacted]');
    }, message);
}
