import { requireBool, requireNumber, requireString } from '../convert.ts';
import { encodeJson } from '../json.ts';
import { isNumber, isSequence, list, type Value } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { charactersOf } from './characters.ts';
import { formatNumber, type Verb } from './format-number.ts';
import { checkLength } from './parameters.ts';

const VERB = /%(?:%|([#+ 0-]*)(\d*)(?:\.(\d*))?(?:\[([1-9]\d*)\])?(.?))/gsu;

/** Go's `printf`, as HCL offers it. */
export function format(template: string, args: readonly Value[]): string {
  let [next, used, length] = [0, 0, 0];
  const result = template.replace(
    VERB,
    (written, flags = '', width = '', precision?: string, index?: string, letter = '') => {
      if (written === '%%') return '%';
      if (index) next = Number(index) - 1;
      const value = args[next++];
      if (value === undefined)
        throw new ValueError(`not enough arguments for "${written}": need index ${next} but have ${args.length} total`);
      used = Math.max(used, next);
      const verb = {
        flags,
        letter,
        width: Number(width),
        precision: precision === undefined ? undefined : Number(precision),
      };
      checkLength(length + verb.width);
      const text = formatValue(value, verb, written);
      length += text.length;
      return text;
    },
  );
  if (used < args.length) throw new ValueError(`too many arguments; only ${used} used by format string`);
  return result;
}

/** Formats once for each item of the sequences among the arguments, and repeats the others. */
export function formatList(template: string, args: readonly Value[]): Value {
  const lengths = new Set(args.filter(isSequence).map(({ items }) => items.length));
  if (lengths.size > 1) throw new ValueError(`the lists must have one length, but have ${[...lengths].join(' and ')}`);
  const [count = 1] = lengths;
  let length = 0;
  return list(
    Array.from({ length: count }, (_, index) => {
      const text = format(
        template,
        args.map((value) => (isSequence(value) ? (value.items[index] ?? null) : value)),
      );
      length += text.length + template.length + args.length;
      checkLength(length);
      return text;
    }),
  );
}

function formatValue(value: Value, verb: Verb, written: string): string {
  if (!/^[vtbdoxXeEfgGsq]$/.test(verb.letter)) throw new ValueError(`unsupported format verb "${written}"`);
  try {
    if (verb.letter === 'v') return pad(defaultText(value, verb), verb);
    if (verb.letter === 't') return String(requireBool(value));
    if (verb.letter !== 's' && verb.letter !== 'q') return formatNumber(requireNumber(value), verb);
    const text = verb.precision
      ? charactersOf(requireString(value)).slice(0, verb.precision).join('')
      : requireString(value);
    return pad(verb.letter === 'q' ? encodeJson(text) : text, verb);
  } catch (error) {
    throw error instanceof ValueError ? new ValueError(`unsupported value for "${written}": ${error.message}`) : error;
  }
}

function defaultText(value: Value, { flags }: Verb): string {
  if (flags.includes('#')) return encodeJson(value);
  if (isNumber(value)) return formatNumber(value, { letter: 'g', flags: '', width: 0, precision: undefined });
  return typeof value === 'string' ? value : encodeJson(value);
}

function pad(text: string, { flags, width }: Verb): string {
  if (width === 0) return text;
  const padding = (flags.includes('0') ? '0' : ' ').repeat(Math.max(0, width - charactersOf(text).length));
  return flags.includes('-') ? text + padding : padding + text;
}
