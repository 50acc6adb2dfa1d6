/** `*` stands for any text, slashes included. Nothing else is special. */
export function matchesGlob(glob: string, text: string): boolean {
  const [first = '', ...middle] = glob.split('*');
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

const literalLength = (glob: string): number => Buffer.byteLength(glob.replaceAll('*', ''));

/** Those that spell out most come first, and of equals, as in Nomad, the last by its text. */
export const closestFirst = (globs: Iterable<string>): string[] =>
  [...globs]
    .sort()
    .reverse()
    .sort((a, b) => literalLength(b) - literalLength(a));
