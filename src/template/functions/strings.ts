import { fail } from '../error.ts';
import { dictOfStrings } from '../value.ts';
import { type Context, type Functions, fn, int, type TemplateFunction, text, texts } from './define.ts';
import { regex } from './regex.ts';

export function split(separator: string, whole: string, { budget }: Context): string[] {
  const parts = separator === '' ? [...whole] : whole.split(separator);
  budget.spend(parts.length);
  return parts;
}

export function join(separator: string, parts: readonly string[], { budget }: Context): string {
  budget.spendOnText(separator.length * parts.length);
  return parts.join(separator);
}

export function repeat(count: number, part: string, { budget }: Context): string {
  if (count < 0) fail('the count cannot be negative');
  budget.spendOnText(count * part.length);
  return part.repeat(count);
}

export function replaceAll(old: string, replacement: string, whole: string, context: Context): string {
  const parts = split(old, whole, context);
  return join(replacement, old === '' ? ['', ...parts, ''] : parts, context);
}

export function trim(characters: string, whole: string, { budget }: Context): string {
  const [unwanted, all] = [new Set(characters), [...whole]];
  budget.spend((all.length + characters.length) / 4);
  const isKept = (character: string): boolean => !unwanted.has(character);
  return all.slice(all.findIndex(isKept), all.findLastIndex(isKept) + 1).join('');
}

export const trimPrefix = (prefix: string, whole: string): string =>
  whole.startsWith(prefix) ? whole.slice(prefix.length) : whole;

export const trimSuffix = (suffix: string, whole: string): string =>
  whole.endsWith(suffix) ? whole.slice(0, whole.length - suffix.length) : whole;

/** A function of one string that works on it character by character, which costs more than a plain pass. */
export const byCharacter = (change: (whole: string) => string): TemplateFunction =>
  fn([text], (whole, { budget }) => {
    budget.spend(whole.length / 2);
    return change(whole);
  });

/** Go changes case one character for one, so `ß` stays as it is. */
const inCase = (whole: string, change: (text: string) => string): string =>
  whole.replace(/[ -~]+|./gsu, (part) => (change(part).length === part.length ? change(part) : part));

export const upper = (whole: string): string => inCase(whole, (part) => part.toUpperCase());
export const lower = (whole: string): string => inCase(whole, (part) => part.toLowerCase());

/** A word runs on over an apostrophe, a full stop or a colon that has no space after it. */
const title = (whole: string): string =>
  whole.replace(/\p{L}(?:['’.:]?[\p{L}\p{M}\p{N}_])*/gu, (word) => word.replace(/^./u, upper));

export const strings: Functions = {
  toUpper: byCharacter(upper),
  toLower: byCharacter(lower),
  toTitle: byCharacter(title),
  trimSpace: fn([text], (whole) => whole.trim()),
  trim: fn([text, text], trim),
  trimPrefix: fn([text, text], trimPrefix),
  trimSuffix: fn([text, text], trimSuffix),
  replaceAll: fn([text, text, text], replaceAll),
  join: fn([text, texts], join),
  split: fn([text, text], (separator, whole, context) => (whole.trim() ? split(separator, whole.trim(), context) : [])),
  splitToMap: fn([text, text, text], (separator, equals, whole, context) =>
    dictOfStrings(
      split(separator, whole.trim(), context).flatMap((pair) => {
        const at = pair.indexOf(equals);
        return at < 0 ? [] : [[pair.slice(0, at), pair.slice(at + equals.length)] as const];
      }),
    ),
  ),
  indent: fn([int, text], (width, whole, context) => {
    const [margin, lines] = [repeat(width, ' ', context), split('\n', whole, context)];
    context.budget.spendOnText(width * lines.length);
    return lines.map((line) => line && margin + line).join('\n');
  }),
  regexMatch: fn([regex, text], (pattern, whole) => pattern.test(whole)),
  regexReplaceAll: fn([regex, text, text], (pattern, replacement, whole) => pattern.replace(whole, replacement)),
};
