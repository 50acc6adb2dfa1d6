// Reading and writing words as a shell does, as far as completion needs it.

const PIECE = /'([^']*)'?|"((?:[^"\\]|\\.)*)"?|\\(.?)|[^\s'"\\]+/gs;
const WORD = new RegExp(`(?:${PIECE.source})+`, 'gs');

/** Its last quote may still be open. */
const unquoted = (word: string): string =>
  word.replace(
    PIECE,
    (plain, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? plain,
  );

/** The words of a line that ends at the cursor. The last is the one being typed, and may be empty. */
export function wordsOf(line: string): string[] {
  // The mark keeps an empty last word, and spares asking whether a space at the end is quoted.
  const words = (`${line}_`.match(WORD) ?? []).map(unquoted);
  return words.with(-1, words.at(-1)?.slice(0, -1) ?? '');
}

/**
 * What bash must put in place of `replaced`, for the last word of the line to become `value`. Unlike other shells it
 * quotes nothing itself, and replaces only what follows an open quote, a `=` or a `:`.
 */
export function forBash(value: string, line: string, replaced: string): string {
  const before = line.slice(0, line.length - replaced.length);
  const rest = value.slice(wordsOf(before).at(-1)?.length);
  const isQuoted = wordsOf(`${before}_ `).length === wordsOf(before).length;
  if (!isQuoted) return rest.replace(/[^\p{L}\p{N}_@%+=:,./-]/gu, '\\$&');
  return before.endsWith('"') ? rest.replace(/[$`"\\]/g, '\\$&') : rest.replaceAll("'", `'\\''`);
}
