import { bytesOf, compareText, sliceBytes } from '../../bytes.ts';
import { fail } from '../../error.ts';
import { show } from '../../format/printf.ts';
import { quote } from '../../format/quote.ts';
import { dictOfStrings, isList, type Value } from '../../value.ts';
import { type Context, data, type Functions, fn, int, rest, text } from '../define.ts';
import {
  byCharacter,
  join,
  lower,
  repeat,
  replaceAll,
  split,
  trim,
  trimPrefix,
  trimSuffix,
  upper,
} from '../strings.ts';

/** A lone value counts as a list of one, and nil is left out. */
const toStrings = (value: Value): string[] =>
  (isList(value) ? value : [value]).filter((item) => item !== null).map(show);

const numbered = (parts: readonly string[]): Value => dictOfStrings(parts.map((part, at) => [`_${at}`, part]));

function indent(width: number, whole: string, context: Context): string {
  const margin = repeat(width, ' ', context);
  return margin + replaceAll('\n', `\n${margin}`, whole, context);
}

function wrap(width: number, lineBreak: string, whole: string, breaksWords: boolean, context: Context): string {
  const limit = Math.max(width, 1);
  const lines: string[] = [];
  let at = 0;
  while (whole.length - at > limit) {
    if (whole[at] === ' ') {
      at++;
      continue;
    }
    const space = whole.slice(at, at + limit + 1).lastIndexOf(' ');
    const end = space >= 0 ? at + space : breaksWords ? at + limit : whole.indexOf(' ', at + limit);
    if (end < 0) break;
    lines.push(whole.slice(at, end));
    at = whole[end] === ' ' ? end + 1 : end;
  }
  context.budget.spend(lines.length);
  return join(lineBreak || '\n', [...lines, whole.slice(at)], context);
}

/** A separator, a capital after a small letter, the last of several capitals, or digits with letters after them. */
const WORD_BOUNDARY =
  /[\s_-]|(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d+\p{Ll})(?<!\d\p{Ll}+)/gu;

/** Capitals at the start of a word count as one: `HTTPServer` becomes `Httpserver`. */
const capitalize = (word: string): string => word.replace(/^\p{Lu}+/u, lower).replace(/^./u, upper);

/** Of the separators between two words, one goes. */
const pascalCase = (whole: string): string =>
  whole.replace(/[^\s_-]+/g, capitalize).replace(/[\s_-](?=[^\s_-])(?<!^[\s_-]+)/g, '');

export const strings: Functions = {
  upper: byCharacter(upper),
  lower: byCharacter(lower),
  title: byCharacter((whole) => whole.replace(/(?<=^|\s|(?!\w)\p{ASCII})\p{Ll}/gu, upper)),
  untitle: byCharacter((whole) => whole.replace(/(?<!\S)\S/gu, lower)),
  swapcase: byCharacter((whole) =>
    whole.replace(/\p{L}/gu, (each) => (each === upper(each) ? lower(each) : upper(each))),
  ),
  snakecase: byCharacter((whole) => lower(whole.replace(WORD_BOUNDARY, '_'))),
  kebabcase: byCharacter((whole) => lower(whole.replace(WORD_BOUNDARY, '-'))),
  camelcase: byCharacter(pascalCase),
  initials: byCharacter((whole) => whole.match(/(?<!\S)\S/gu)?.join('') ?? ''),
  nospace: byCharacter((whole) => whole.replace(/\s/g, '')),
  trim: fn([text], (whole) => whole.trim()),
  trimAll: fn([text, text], trim),
  trimall: fn([text, text], trim),
  trimPrefix: fn([text, text], trimPrefix),
  trimSuffix: fn([text, text], trimSuffix),
  repeat: fn([int, text], repeat),
  replace: fn([text, text, text], replaceAll),
  substr: fn([int, int, text], (from, to, whole) => {
    const { length } = bytesOf(whole);
    const end = to < 0 ? length : Math.min(to, length);
    return from > end ? fail(`${from} to ${end} is out of range`) : sliceBytes(whole, Math.max(from, 0), end);
  }),
  trunc: fn([int, text], (length, whole) => (length < 0 ? sliceBytes(whole, length) : sliceBytes(whole, 0, length))),
  abbrev: fn([int, text], (width, whole) =>
    width < 4 || bytesOf(whole).length <= width ? whole : `${sliceBytes(whole, 0, width - 3)}...`,
  ),
  contains: fn([text, text], (part, whole) => whole.includes(part)),
  hasPrefix: fn([text, text], (part, whole) => whole.startsWith(part)),
  hasSuffix: fn([text, text], (part, whole) => whole.endsWith(part)),
  quote: fn([rest(data)], (all) =>
    toStrings(all)
      .map((each) => quote(each))
      .join(' '),
  ),
  squote: fn([rest(data)], (all) =>
    toStrings(all)
      .map((each) => `'${each}'`)
      .join(' '),
  ),
  cat: fn([rest(data)], (all) => toStrings(all).join(' ')),
  indent: fn([int, text], indent),
  nindent: fn([int, text], (...args) => `\n${indent(...args)}`),
  wrap: fn([int, text], (width, whole, context) => wrap(width, '\n', whole, false, context)),
  wrapWith: fn([int, text, text], (width, lineBreak, whole, context) => wrap(width, lineBreak, whole, true, context)),
  plural: fn([text, text, int], (one, many, count) => (count === 1 ? one : many)),
  splitList: fn([text, text], split),
  split: fn([text, text], (...args) => numbered(split(...args))),
  splitn: fn([text, int, text], (separator, most, whole, context) => {
    const parts = split(separator, whole, context);
    if (most < 0 || most >= parts.length) return numbered(parts);
    return numbered(most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)]);
  }),
  join: fn([text, data], (separator, all, context) => join(separator, toStrings(all), context)),
  sortAlpha: fn([data], (all) => toStrings(all).sort(compareText)),
  toString: fn([data], show),
  toStrings: fn([data], toStrings),
};
