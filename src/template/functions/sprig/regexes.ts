import { literalPattern } from '../../../base/words.ts';
import { type Functions, fn, int, text } from '../define.ts';
import { type Regex, regex } from '../regex.ts';
import { byCharacter } from '../strings.ts';

/** A negative `most` sets no limit. */
function findAll(pattern: Regex, whole: string, most: number): string[] {
  const found: string[] = [];
  for (const { start, end } of pattern.matches(whole)) {
    if (found.length === most) break;
    found.push(whole.slice(start, end));
  }
  return found;
}

function splitAt(pattern: Regex, whole: string, most: number): string[] {
  if (most === 0) return [];
  const parts: string[] = [];
  let from = 0;
  for (const { start, end } of pattern.matches(whole)) {
    if (parts.length === most - 1 || start === whole.length) break;
    if (end > 0) parts.push(whole.slice(from, start));
    from = end;
  }
  return [...parts, whole.slice(from)];
}

export const regexes: Functions = {
  regexMatch: fn([regex, text], (pattern, whole) => pattern.test(whole)),
  regexFind: fn([regex, text], (pattern, whole) => findAll(pattern, whole, 1)[0] ?? ''),
  regexFindAll: fn([regex, text, int], findAll),
  regexSplit: fn([regex, text, int], splitAt),
  regexReplaceAll: fn([regex, text, text], (pattern, whole, replacement) => pattern.replace(whole, replacement)),
  regexReplaceAllLiteral: fn([regex, text, text], (pattern, whole, replacement) =>
    pattern.replace(whole, replacement.split('$').join('$$')),
  ),
  regexQuoteMeta: byCharacter(literalPattern),
};
