import { ValueError } from './value-error.ts';

const PRECISION_BITS = 512;
/** Enough decimal digits to tell any two numbers of that precision apart. */
const PRECISION_DIGITS = 156;
/** About 1e±1200: far beyond real use, and it keeps every operation quick. */
const MAX_EXPONENT_BITS = 4000;
const MAX_LITERAL_LENGTH = 2000;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

const magnitude = (integer: bigint): bigint => (integer < 0n ? -integer : integer);

function bitLength(integer: bigint): number {
  const hex = magnitude(integer).toString(16);
  return hex.length * 4 + 28 - Math.clz32(Number.parseInt(hex.charAt(0), 16));
}

function divideToNearestEven(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  const twiceRest = (dividend % divisor) * 2n;
  return twiceRest > divisor || (twiceRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

const outOfRange = (): ValueError => new ValueError('the number is out of range (about 1e-1200 to 1e1200)');

/**
 * HCL's number: binary floating point with 512 bits of precision. Job files turn numbers into text, so the digits
 * have to be HCL's, and those of a JavaScript number are not.
 */
export class HclNumber {
  readonly kind = 'number';
  /** The value is `numerator / denominator`, in lowest terms. The denominator is a power of two. */
  private readonly numerator: bigint;
  private readonly denominator: bigint;

  private constructor(numerator: bigint, denominator: bigint) {
    this.numerator = numerator;
    this.denominator = denominator;
  }

  static of(value: number | bigint): HclNumber {
    if (typeof value === 'bigint') return HclNumber.nearest(value, 1n);
    if (Number.isSafeInteger(value)) return new HclNumber(BigInt(value), 1n);
    const parsed = HclNumber.parse(String(value));
    if (!parsed) throw new ValueError('the result is not a finite number');
    return parsed;
  }

  /** Reads decimal notation. Gives nothing for any other text, or for a number that is out of range. */
  static parse(text: string): HclNumber | undefined {
    if (/^\d{1,15}$/.test(text)) return new HclNumber(BigInt(text), 1n);
    const match = text.length <= MAX_LITERAL_LENGTH && DECIMAL.exec(text);
    if (!match) return undefined;
    const [, sign = '', whole = '', fraction = '', exponent = '0'] = match;
    if (Math.abs(Number(exponent)) + Math.max(whole.length, fraction.length) > MAX_EXPONENT_BITS * 0.3)
      return undefined;
    return HclNumber.decimal(BigInt(sign + whole + fraction), Number(exponent) - fraction.length);
  }

  private static decimal(digits: bigint, exponent: number): HclNumber {
    const scale = 10n ** BigInt(Math.abs(exponent));
    return exponent < 0 ? HclNumber.nearest(digits, scale) : HclNumber.nearest(digits * scale, 1n);
  }

  private static nearest(dividend: bigint, divisor: bigint): HclNumber {
    if (dividend === 0n || (divisor === 1n && BigInt.asIntN(64, dividend) === dividend))
      return new HclNumber(dividend, 1n);
    const [top, bottom] = [magnitude(dividend), magnitude(divisor)];
    const size = bitLength(top) - bitLength(bottom);
    if (Math.abs(size) > MAX_EXPONENT_BITS) throw outOfRange();
    const scaled = (bits: bigint): [bigint, bigint] => (bits < 0n ? [top, bottom << -bits] : [top << bits, bottom]);
    const [a, b] = scaled(BigInt(-size));
    const shift = BigInt(PRECISION_BITS - size - (a >= b ? 1 : 0));
    const mantissa = divideToNearestEven(...scaled(shift)) * (dividend < 0n === divisor < 0n ? 1n : -1n);
    if (shift <= 0n) return new HclNumber(mantissa << -shift, 1n);
    const [lowestBit, denominator] = [mantissa & -mantissa, 1n << shift];
    const common = lowestBit < denominator ? lowestBit : denominator;
    return new HclNumber(mantissa / common, denominator / common);
  }

  get isInteger(): boolean {
    return this.denominator === 1n;
  }

  get isSmallInteger(): boolean {
    return this.isInteger && BigInt.asIntN(64, this.numerator) === this.numerator;
  }

  get sign(): number {
    return Math.sign(Number(this.numerator));
  }

  /** Equal numbers share it, and it is far cheaper than their decimal digits. */
  get identity(): string {
    return `${this.numerator}/${this.denominator}`;
  }

  negated(): HclNumber {
    return new HclNumber(-this.numerator, this.denominator);
  }

  plus(other: HclNumber): HclNumber {
    const sum = this.numerator * other.denominator + other.numerator * this.denominator;
    return HclNumber.nearest(sum, this.denominator * other.denominator);
  }

  minus(other: HclNumber): HclNumber {
    return this.plus(other.negated());
  }

  times(other: HclNumber): HclNumber {
    return HclNumber.nearest(this.numerator * other.numerator, this.denominator * other.denominator);
  }

  dividedBy(other: HclNumber): HclNumber {
    if (other.sign === 0) throw new ValueError("can't divide by zero");
    return HclNumber.nearest(this.numerator * other.denominator, this.denominator * other.numerator);
  }

  /** Has the sign of the dividend. As in HCL, `x % 0` is `x`. */
  modulo(other: HclNumber): HclNumber {
    return other.sign === 0 ? this : this.minus(other.times(HclNumber.of(this.dividedBy(other).truncated())));
  }

  compare(other: HclNumber): number {
    return Math.sign(Number(this.numerator * other.denominator - other.numerator * this.denominator));
  }

  truncated(): bigint {
    return this.numerator / this.denominator;
  }

  floor(): HclNumber {
    return HclNumber.of(this.truncated() - (this.sign < 0 && !this.isInteger ? 1n : 0n));
  }

  /** The nearest JavaScript number. */
  toNumber(): number {
    return Number(this.isInteger ? this.numerator : this.toString());
  }

  /** With exactly that many digits after the point. */
  toFixed(places: number): string {
    const digits = this.scaledDigits(places)
      .toString()
      .padStart(places + 1, '0');
    const point = digits.length - places;
    return `${this.sign < 0 ? '-' : ''}${digits.slice(0, point)}${places > 0 ? '.' : ''}${digits.slice(point)}`;
  }

  /** The fewest digits that read back as the same number, never with an exponent. */
  toString(): string {
    const bits = bitLength(this.numerator);
    if (this.isInteger && bits <= PRECISION_BITS) return this.numerator.toString();
    const wholeDigits = Math.floor((bits - bitLength(this.denominator)) * Math.log10(2));
    let [low, high] = [-wholeDigits - 1, -wholeDigits + PRECISION_DIGITS + 1];
    while (low < high) {
      const places = (low + high) >> 1;
      const readBack = HclNumber.decimal(this.scaledDigits(places) * BigInt(this.sign), -places);
      if (readBack.compare(this) === 0) high = places;
      else low = places + 1;
    }
    return low >= 0 ? this.toFixed(low) : `${this.scaledDigits(low) * BigInt(this.sign)}${'0'.repeat(-low)}`;
  }

  /** The magnitude times ten to the power of `places`, rounded. */
  scaledDigits(places: number): bigint {
    const [top, scale] = [magnitude(this.numerator), 10n ** BigInt(Math.abs(places))];
    return places < 0
      ? divideToNearestEven(top, this.denominator * scale)
      : divideToNearestEven(top * scale, this.denominator);
  }
}
