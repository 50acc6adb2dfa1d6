// One value under one of `printf`'s verbs.

import { isCodePoint } from '../../base/go-escapes.ts';
import { bytesOf } from '../bytes.ts';
import { Dict, isList, type List, type Struct, typeOf, type Value } from '../value.ts';
import { formatSize } from './float.ts';
import { isPrintable, quote } from './quote.ts';

export interface Verb {
  readonly letter: string;
  readonly flags: string;
  readonly width?: number;
  readonly precision?: number;
}

export const PLAIN: Verb = { letter: 'v', flags: '' };

const BASES: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  O: [8, '0o'],
  x: [16, '0x'],
  X: [16, '0X'],
};

export function formatValue(value: Value, verb: Verb): string {
  if (verb.letter === 'T') return pad(typeOf(value), verb);
  if (value === null) return verb.letter === 'v' ? pad('<nil>', verb) : `%!${verb.letter}(<nil>)`;
  if (typeof value === 'object') return formatCollection(value, verb);
  return (
    formatScalar(value, verb) ?? `%!${verb.letter}(${typeOf(value)}=${formatScalar(value, { ...verb, letter: 'v' })})`
  );
}

const isGoSyntax = ({ letter, flags }: Verb): boolean => letter === 'v' && flags.includes('#');

function formatCollection(value: List | Dict | Struct, verb: Verb): string {
  const isSource = isGoSyntax(verb);
  const part = (item: Value): string =>
    item === null ? (isSource ? 'interface {}(nil)' : '<nil>') : formatValue(item, verb);
  const enclose = (open: string, parts: readonly string[], close: string): string =>
    isSource ? `${typeOf(value).replace('*', '&')}{${parts.join(', ')}}` : open + parts.join(' ') + close;
  if (isList(value)) return enclose('[', value.map(part), ']');
  if (value instanceof Dict) {
    const entries = value.sorted().map(([key, item]) => `${part(key)}:${part(item)}`);
    return enclose('map[', entries, ']');
  }
  const { text } = value.traits;
  if (text !== undefined && !isSource && 'vsqxX'.includes(verb.letter)) return formatValue(text, verb);
  const hasNames = isSource || (verb.letter === 'v' && verb.flags.includes('+'));
  const fields = [...value.fields].map(([name, item]) => (hasNames ? `${name}:${part(item)}` : part(item)));
  return enclose(value.type.startsWith('*') ? '&{' : '{', fields, '}');
}

/** Undefined if the verb does not suit the value. */
function formatScalar(value: boolean | bigint | number | string, verb: Verb): string | undefined {
  if (typeof value === 'boolean') return 'tv'.includes(verb.letter) ? pad(String(value), verb) : undefined;
  if (typeof value === 'string') return formatText(value, verb);
  return typeof value === 'bigint' ? formatInteger(value, verb) : formatFloat(value, verb);
}

function formatText(whole: string, verb: Verb): string | undefined {
  const { letter, flags, precision } = verb;
  if (letter === 'x' || letter === 'X') {
    const hex = bytesOf(whole).subarray(0, precision).toString('hex');
    const groups = (flags.includes(' ') ? hex.match(/../g) : hex.match(/.+/g)) ?? [];
    const text = groups.map((group) => (flags.includes('#') ? `0x${group}` : group)).join(' ');
    return pad(letter === 'X' ? text.toUpperCase() : text, verb);
  }
  const text = precision === undefined ? whole : [...whole].slice(0, precision).join('');
  if (isGoSyntax(verb)) return pad(quote(text), verb);
  if (letter !== 'q') return letter === 's' || letter === 'v' ? pad(text, verb) : undefined;
  const isRaw = flags.includes('#') && !/`|(?!\t)[\p{Cc}\p{Cs}]/u.test(text);
  return pad(isRaw ? `\`${text}\`` : quote(text, { isAscii: flags.includes('+') }), verb);
}

function formatInteger(integer: bigint, verb: Verb): string | undefined {
  const { letter, flags, precision } = verb;
  if ('cqU'.includes(letter)) return pad(formatCharacter(integer, verb), verb);
  const [radix, prefix] = BASES[letter] ?? [];
  if (!radix) return undefined;
  const size = (integer < 0n ? -integer : integer).toString(radix);
  const digits = size === '0' && precision === 0 ? '' : size.padStart(precision ?? 0, '0');
  const sign = signOf(integer < 0n, verb);
  const filled = precision === undefined ? fillWithZeros(digits, sign, verb) : digits;
  const hasPrefix = letter === 'O' || (flags.includes('#') && !(letter === 'o' && filled.startsWith('0')));
  return pad(sign + (hasPrefix ? prefix : '') + (letter === 'X' ? filled.toUpperCase() : filled), verb, ' ');
}

function formatCharacter(code: bigint, { letter, flags }: Verb): string {
  const character = isCodePoint(Number(code)) ? String.fromCodePoint(Number(code)) : '\ufffd';
  if (letter === 'c') return character;
  if (letter === 'q') return quote(character, { mark: "'", isAscii: flags.includes('+') });
  const name = `U+${BigInt.asUintN(64, code).toString(16).toUpperCase().padStart(4, '0')}`;
  return flags.includes('#') && isPrintable(character) ? `${name} '${character}'` : name;
}

function formatFloat(float: number, verb: Verb): string | undefined {
  const { letter, precision } = verb;
  if (!'eEfFgGv'.includes(letter)) return undefined;
  const sign = signOf(float < 0 || Object.is(float, -0), verb);
  if (!Number.isFinite(float)) return pad(Number.isNaN(float) ? `${sign}NaN` : `${sign || '+'}Inf`, verb, ' ');
  const style = letter === 'v' ? 'g' : letter.toLowerCase();
  const digits = formatSize(Math.abs(float), style, precision ?? (style === 'g' ? undefined : 6));
  return pad(sign + fillWithZeros('EG'.includes(letter) ? digits.toUpperCase() : digits, sign, verb), verb, ' ');
}

function signOf(isNegative: boolean, { letter, flags }: Verb): string {
  if (isNegative) return '-';
  return flags.includes('+') && letter !== 'v' ? '+' : flags.includes(' ') ? ' ' : '';
}

const fillerOf = ({ flags }: Verb): string => (flags.includes('0') && !flags.includes('-') ? '0' : ' ');

const fillWithZeros = (digits: string, sign: string, verb: Verb): string =>
  fillerOf(verb) === '0' ? digits.padStart((verb.width ?? 0) - sign.length, '0') : digits;

function pad(text: string, verb: Verb, filler?: string): string {
  if (!verb.width) return text;
  const padding = (filler ?? fillerOf(verb)).repeat(Math.max(verb.width - [...text].length, 0));
  return verb.flags.includes('-') ? text + padding : padding + text;
}
