import { HclNumber } from '../number.ts';
import { list } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { charactersOf } from './characters.ts';
import { type FunctionFamily, fixed, metered, variadic } from './define.ts';
import { format, formatList } from './format.ts';
import { checkLength, integer, nullable, string, strings } from './parameters.ts';
import { regexReplace } from './regex.ts';

const str = string('str');

const reverseText = (text: string): string => charactersOf(text).reverse().join('');

export const stringFunctions: FunctionFamily = {
  chomp: fixed([str], (text) => trimEnd([...text], new Set('\r\n')).join('')),
  format: variadic([string('format')], nullable('args'), format),
  formatlist: variadic([string('format')], nullable('args'), formatList),
  indent: fixed([integer('spaces'), str], indent),
  join: variadic([string('separator'), strings('lists')], strings('lists'), (separator, first, rest) =>
    join([first, ...rest].flat(), separator),
  ),
  lower: fixed([str], (text) => changeCase(text, (letter) => letter.toLowerCase())),
  regex_replace: metered([str, string('pattern'), string('replace')], regexReplace),
  replace: fixed([str, string('substr'), string('replace')], (text, old, replacement) =>
    join(old === '' ? ['', ...text, ''] : text.split(old), replacement),
  ),
  // Nomad documents this one for lists, but it only takes a string.
  reverse: fixed([str], reverseText),
  split: fixed([string('separator'), str], (separator, text) =>
    list(separator === '' ? [...text] : text.split(separator)),
  ),
  strlen: fixed([str], (text) => HclNumber.of(charactersOf(text).length)),
  strrev: fixed([str], reverseText),
  substr: fixed([str, integer('offset'), integer('length')], substring),
  title: fixed([str], (text) => text.replace(/(?<=^|\s|[^\w\P{ASCII}])\p{Ll}/gu, upper)),
  trim: fixed([str, string('cutset')], (text, cutset) => trim(text, new Set(cutset))),
  trimprefix: fixed([str, string('prefix')], (text, prefix) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimspace: fixed([str], (text) => text.trim()),
  trimsuffix: fixed([str, string('suffix')], (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  upper: fixed([str], upper),
};

function upper(text: string): string {
  return changeCase(text, (letter) => letter.toUpperCase());
}

/** One letter for one, as in Go: "ß" does not become "SS". */
function changeCase(text: string, change: (letters: string) => string): string {
  return text.replace(/[a-zA-Z]+|\P{ASCII}/gu, (letters) => {
    const changed = change(letters);
    return changed.length === letters.length ? changed : letters;
  });
}

function join(parts: readonly string[], separator: string): string {
  checkLength(parts.length * separator.length);
  return parts.join(separator);
}

function substring(text: string, offset: number, length: number): string {
  const takesAll = length < 0 || (length === 0 && offset < 0);
  return charactersOf(text)
    .slice(offset)
    .slice(0, takesAll ? undefined : length)
    .join('');
}

function indent(spaces: number, text: string): string {
  if (spaces < 0) throw new ValueError('the number of spaces must not be negative');
  checkLength(spaces);
  return join(text.split('\n'), `\n${' '.repeat(spaces)}`);
}

const trimEnd = (characters: readonly string[], cut: ReadonlySet<string>): string[] =>
  characters.slice(0, characters.findLastIndex((character) => !cut.has(character)) + 1);

const trim = (text: string, cut: ReadonlySet<string>): string =>
  trimEnd(trimEnd([...text], cut).reverse(), cut)
    .reverse()
    .join('');
