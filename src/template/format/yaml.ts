// The library reads the structure. What a scalar means, and how a document is laid out, follow Nomad's output.

import { fail } from '../error.ts';
import { yamlLibrary } from '../libraries.ts';
import { readFloat, readInteger } from '../literals.ts';
import { Dict, fromData, isList, Struct, type Value } from '../value.ts';
import { show } from './printf.ts';
import { quote as goQuote, hexOf } from './quote.ts';

const FOLD_AFTER_COLUMN = 80;
const TIME_OR_DATE = /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$|^\d{4}-\d\d?-\d\d?(?:[Tt ]\d\d?:\d\d?:\d\d?\S*)?$/;
const NEEDS_QUOTES = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;
const NEEDS_ESCAPES = /(?!\n)[\p{Cc}\p{Cs}\u2028\u2029\ufeff\u{10000}-\u{10ffff}]| \n/u;

/** The meaning of a scalar without quotes, in YAML 1.1. */
function readPlain(text: string): Value {
  if (/^(?:|~|[nN]ull|NULL)$/.test(text)) return null;
  if (/^(?:[yY]|[yY]es|YES|[oO]n|ON|[tT]rue|TRUE)$/.test(text)) return true;
  if (/^(?:[nN]|[nN]o|NO|[oO]ff|OFF|[fF]alse|FALSE)$/.test(text)) return false;
  if (/^[+-]?\.(?:inf|Inf|INF)$|^\.(?:nan|NaN|NAN)$/.test(text)) return readFloat(text.replace('.', '')) ?? text;
  const digits = text.replaceAll('_', '');
  return /^[+-]?\.?\d/.test(text) ? (readInteger(digits) ?? readFloat(digits) ?? text) : text;
}

export function readYaml(text: string): Value {
  const { parseDocument, visit } = yamlLibrary();
  // Each pretty error costs a pass over its line, and one line can have thousands.
  const quietly = { logLevel: 'silent', prettyErrors: false } as const;
  const document = parseDocument(text, { schema: 'failsafe', merge: true, uniqueKeys: false, ...quietly });
  const error = document.errors.find(({ code }) => code !== 'MULTIPLE_DOCS');
  if (error) fail(`the text is not valid YAML, at its line ${text.slice(0, error.pos[0]).split('\n').length}`);
  visit(document, {
    Scalar(_, scalar) {
      const isText = scalar.type !== 'PLAIN' || scalar.tag?.endsWith(':str');
      if (!isText && typeof scalar.value === 'string') scalar.value = readPlain(scalar.value);
    },
  });
  try {
    return fromData(document.toJS({ mapAsMap: true }));
  } catch {
    return fail('the YAML has an alias that cannot be resolved, or too many of them');
  }
}

export const toYaml = (value: Value): string => write(value, '', '').trim();

const quote = (text: string): string =>
  goQuote(text).replace(/[\u{10000}-\u{10ffff}]/gu, (character) => `\\U${hexOf(character, 8).toUpperCase()}`);

const naturally = (key: string): string => key.replace(/\d+/g, (digits) => digits.padStart(20, '0'));

function entriesOf(value: Value): [string, Value][] {
  if (value instanceof Struct) return [...value.fields].map(([name, item]) => [name.toLowerCase(), item]);
  return value instanceof Dict ? [...value].sort(([a], [b]) => (naturally(a) < naturally(b) ? -1 : 1)) : [];
}

/** `lead` is what already stands on the first line, and `indent` starts each of the others. */
function write(value: Value, lead: string, indent: string): string {
  const inner = `${indent}  `;
  if (isList(value))
    return value.map((item, at) => write(item, `${at ? indent : lead}- `, inner)).join('') || `${lead}[]\n`;
  if (value instanceof Dict || value instanceof Struct) {
    const lines = entriesOf(value).map(([key, item], at) => {
      const head = `${at ? indent : lead}${key.includes('\n') ? quote(key) : inline(key)}:`;
      if (isList(item) && item.length > 0) return `${head}\n${write(item, indent, indent)}`;
      return entriesOf(item).length > 0 ? `${head}\n${write(item, inner, inner)}` : write(item, `${head} `, inner);
    });
    return lines.join('') || `${lead}{}\n`;
  }
  if (typeof value === 'string') return `${writeText(value, lead, indent || '  ')}\n`;
  return `${lead}${
    value === null
      ? 'null'
      : show(value)
          .replace(/\+?Inf/, '.inf')
          .replace('NaN', '.nan')
  }\n`;
}

function inline(text: string): string {
  if (readPlain(text) !== text || TIME_OR_DATE.test(text) || NEEDS_ESCAPES.test(text)) return quote(text);
  return NEEDS_QUOTES.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function writeText(text: string, lead: string, indent: string): string {
  if (!text.includes('\n')) return fold(inline(text), lead, indent);
  if (NEEDS_ESCAPES.test(text) || text.endsWith(' ')) return fold(quote(text), lead, indent);
  const ending = /(?:^|\n)\n$/.test(text) ? '+' : text.endsWith('\n') ? '' : '-';
  const lines = text.replace(/\n$/, '').split('\n');
  return [`${lead}|${/^[ \n]/.test(text) ? 2 : ''}${ending}`, ...lines.map((line) => line && indent + line)].join('\n');
}

/** A line break in place of a lone space reads back as that space. */
function fold(scalar: string, lead: string, indent: string): string {
  const [first, ...words] = scalar.split(/(?<!^['"]| ) (?! |['"]$)/);
  const lines: string[] = [];
  let line = lead + first;
  for (const word of words) {
    const isFull = line.length > FOLD_AFTER_COLUMN;
    if (isFull) lines.push(line);
    line = isFull ? indent + word : `${line} ${word}`;
  }
  return [...lines, line].join('\n');
}
