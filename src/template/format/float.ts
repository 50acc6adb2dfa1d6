// JavaScript rounds a tie away from zero and stops at 100 digits. Go rounds the exact value, and a tie to even.

/** `size` times ten to the power of `places`, to the nearest integer. */
function scaled(size: number, places: number): bigint {
  let [whole, doublings] = [size, 0];
  for (; !Number.isInteger(whole); whole *= 2 ** 32) doublings += 32;
  const numerator = BigInt(whole) * 10n ** BigInt(Math.max(places, 0));
  const denominator = (1n << BigInt(doublings)) * 10n ** BigInt(Math.max(-places, 0));
  const [quotient, twiceLeft] = [numerator / denominator, 2n * (numerator % denominator)];
  return quotient + (twiceLeft > denominator || (twiceLeft === denominator && quotient % 2n === 1n) ? 1n : 0n);
}

interface Digits {
  readonly digits: string;
  /** The power of ten of the first digit. */
  readonly exponent: number;
}

/** Without a count, as few as tell this float from all others. */
function digitsOf(size: number, count?: number): Digits {
  const [mantissa = '', power] = size.toExponential(count === undefined ? undefined : 30).split('e');
  const exponent = Number(power);
  if (count === undefined) return { digits: mantissa.replace('.', ''), exponent };
  const digits = String(scaled(size, count - 1 - exponent)).padEnd(count, '0');
  return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
}

const pointAfter = (digits: string, count: number): string =>
  digits.length > count ? `${digits.slice(0, count)}.${digits.slice(count)}` : digits.padEnd(count, '0');

const scientific = ({ digits, exponent }: Digits): string =>
  `${pointAfter(digits, 1)}e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;

const positional = ({ digits, exponent }: Digits): string =>
  exponent < 0 ? `0.${'0'.repeat(-exponent - 1)}${digits}` : pointAfter(digits, exponent + 1);

/** A finite size as `%e`, `%f` or `%g` writes it. Without a precision, with as many digits as it needs. */
export function formatSize(size: number, style: string, precision?: number): string {
  if (style === 'e') return scientific(digitsOf(size, precision === undefined ? undefined : precision + 1));
  if (style === 'f') {
    if (precision === undefined) return positional(digitsOf(size));
    const digits = String(scaled(size, precision)).padStart(precision + 1, '0');
    return pointAfter(digits, digits.length - precision);
  }
  const count = precision === 0 ? 1 : precision;
  const { digits, exponent } = digitsOf(size, count);
  const trimmed = { digits: digits.replace(/0+$/, '') || '0', exponent };
  return exponent < -4 || exponent >= (count ?? 6) ? scientific(trimmed) : positional(trimmed);
}
