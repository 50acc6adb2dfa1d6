import type { HclNumber } from '../number.ts';
import { ValueError } from '../value-error.ts';

/** One `%...` of a format string. */
export interface Verb {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly letter: string;
}

const MAX_PRECISION = 1000;
const INTEGER_BASES: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  b: [2, '0b'],
  o: [8, '0'],
  d: [10, ''],
  x: [16, '0x'],
};

export function formatNumber(number: HclNumber, { flags, width, precision, letter }: Verb): string {
  if ((precision ?? 0) > MAX_PRECISION) throw new ValueError(`the precision may be ${MAX_PRECISION} at most`);
  const size = number.sign < 0 ? number.negated() : number;
  const style = letter.toLowerCase();
  const [radix, prefix = ''] = INTEGER_BASES[style] ?? [];
  const sign = number.sign < 0 ? '-' : flags.includes('+') ? '+' : flags.includes(' ') ? ' ' : '';
  const lead = sign + (flags.includes('#') ? prefix : '');
  const digits = radix ? integerDigits(size, radix).padStart(precision ?? 0, '0') : floatDigits(size, style, precision);
  const fillsWithZeros = flags.includes('0') && !flags.includes('-') && !(radix && precision !== undefined);
  const text = lead + (fillsWithZeros ? digits.padStart(width - lead.length, '0') : digits);
  const padded = flags.includes('-') ? text.padEnd(width) : text.padStart(width);
  return letter === style ? padded : padded.toUpperCase();
}

function integerDigits(size: HclNumber, radix: number): string {
  if (!size.isInteger) throw new ValueError('an integer is required');
  return size.truncated().toString(radix);
}

function floatDigits(size: HclNumber, style: string, precision: number | undefined): string {
  if (style === 'f') return size.toFixed(precision ?? 6);
  if (style === 'e') return withExponent(significantDigits(size, (precision ?? 6) + 1));
  const { digits, exponent } = significantDigits(size, precision === undefined ? undefined : Math.max(precision, 1));
  const needed = digits.replace(/(?<=.)0+$/, '');
  if (exponent < -4 || exponent >= (precision === undefined ? 6 : Math.max(precision, 1)))
    return withExponent({ digits: needed, exponent });
  return size.toFixed(Math.max(0, needed.length - 1 - exponent));
}

/** The number is `d.ddd` times ten to the `exponent`. */
interface Scientific {
  readonly digits: string;
  readonly exponent: number;
}

function significantDigits(size: HclNumber, count: number | undefined): Scientific {
  if (size.sign === 0) return { digits: '0'.repeat(count ?? 1), exponent: 0 };
  const [whole = '', fraction = ''] = size.toString().split('.');
  const start = (whole + fraction).search(/[1-9]/);
  const exponent = whole.length - 1 - start;
  if (count === undefined) return { digits: (whole + fraction).slice(start), exponent };
  const rounded = size.scaledDigits(count - 1 - exponent).toString();
  return { digits: rounded.slice(0, count), exponent: exponent + rounded.length - count };
}

const withExponent = ({ digits, exponent }: Scientific): string =>
  `${digits.replace(/^(.)(?=.)/, '$1.')}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
