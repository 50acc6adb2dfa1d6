import { remember } from '../../base/collections.ts';
import { CONTROL_ESCAPES } from '../../base/go-escapes.ts';
import { checkLength } from '../budget.ts';

const LETTER_OF = new Map(Object.entries(CONTROL_ESCAPES).map(([letter, character]) => [character, letter]));
const SPECIAL = /["'\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const SPECIAL_IN_ASCII = /["'\\]|[^ -~]/gu;
/** `replace` gathers all its matches before it begins, which for millions of them takes seconds. */
const STRETCH = /.{1,4096}/gsu;

export const isPrintable = (character: string): boolean => /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]$/u.test(character);

export const hexOf = (character: string, digits: number): string =>
  (character.codePointAt(0) ?? 0).toString(16).padStart(digits, '0');

/** As a literal in Go's source. */
export function quote(text: string, { mark = '"', isAscii = false } = {}): string {
  const escapes = new Map<string, string>();
  const escaped = (character: string): string => remember(escapes, character, () => escapeOf(character, mark));
  let length = 0;
  const inside = text.replace(STRETCH, (stretch) => {
    const written = stretch.replace(isAscii ? SPECIAL_IN_ASCII : SPECIAL, escaped);
    length += written.length;
    checkLength(length);
    return written;
  });
  return mark + inside + mark;
}

function escapeOf(character: string, mark: string): string {
  if (character === mark || character === '\\') return `\\${character}`;
  if (character === '"' || character === "'") return character;
  if (LETTER_OF.has(character)) return `\\${LETTER_OF.get(character)}`;
  if (character < '\x80' || /\p{Cs}/u.test(character)) return `\\x${hexOf(character, 2).slice(-2)}`;
  return character.length > 1 ? `\\U${hexOf(character, 8)}` : `\\u${hexOf(character, 4)}`;
}
