/** Shorter values occur in any sentence by chance, so they are taken out only where they are quoted. */
const SHORTEST_BARE = 4;

/** The message with `mark` in place of each of the values. */
export const redacted = (message: string, values: readonly string[], mark: string): string =>
  values
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => {
      const unquoted = text.replaceAll(JSON.stringify(value), `"${mark}"`);
      return value.length < SHORTEST_BARE ? unquoted : unquoted.replaceAll(value, mark);
    }, message);
