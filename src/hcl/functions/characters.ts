/** Segmenting takes time in the square of the length on Node 20, so long text goes in pieces. */
const PIECE_LENGTH = 512;

/** Made on first use, since that loads Unicode's tables. */
let segmenter: Intl.Segmenter | undefined;

/** Characters as a reader sees them: a letter with its accents, or a whole emoji, is one. */
export function charactersOf(text: string): string[] {
  // Nothing before the combining accents joins another character.
  if (!/[^\t\n -\u02ff]/.test(text)) return text.split('');
  segmenter ??= new Intl.Segmenter();
  const characters: string[] = [];
  for (let at = 0; at < text.length; ) {
    const end = at + PIECE_LENGTH + ((text.codePointAt(at + PIECE_LENGTH - 1) ?? 0) > 0xffff ? 1 : 0);
    const piece = Array.from(segmenter.segment(text.slice(at, end)), ({ segment }) => segment);
    // The last one may go on in the next piece.
    if (end < text.length && piece.length > 1) piece.pop();
    characters.push(...piece);
    at += piece.join('').length;
  }
  return characters;
}
