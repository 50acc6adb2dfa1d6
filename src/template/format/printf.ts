import type { Budget } from '../budget.ts';
import { fail } from '../error.ts';
import { Dict, isList, type List, Struct, typeOf, type Value } from '../value.ts';
import { formatValue, PLAIN } from './verbs.ts';

/** Flags, a width, a precision, an argument's number and the verb's letter. */
const DIRECTIVE = /%([-+# 0]*)(\d+|(?:\[\d+\])?\*)?(?:\.(\d+|(?:\[\d+\])?\*|))?(?:\[(\d+)\])?(.?)/gsu;
const MAX_WIDTH = 10_000;

/** `%v`. */
export const show = (value: Value): string => (typeof value === 'string' ? value : formatValue(value, PLAIN));

/** What an action prints. */
export function printValue(value: Value): string {
  if (value === null) return '<no value>';
  return value instanceof Struct && value.traits.text === undefined ? show(value).replace(/^&/, '') : show(value);
}

/** With a space between two values if neither is a string. */
export const print = (values: List): string =>
  values
    .map(
      (value, at) =>
        (at > 0 && typeof value !== 'string' && typeof values[at - 1] !== 'string' ? ' ' : '') + show(value),
    )
    .join('');

/** As in Go, a mistake is not an error: it shows in the result, as in `%!d(string=a)`. */
export function printf(format: string, values: List, budget: Budget): string {
  let next = 0;
  let isReordered = false;

  function take(position: string | undefined): Value | undefined {
    isReordered ||= position !== undefined;
    const at = position === undefined ? next : Number(position) - 1;
    if (values[at] !== undefined) next = at + 1;
    return values[at];
  }

  /** NaN if a `*` finds no integer. */
  function sizeOf(written: string | undefined): number | undefined {
    if (written === undefined) return undefined;
    const size = written.endsWith('*') ? take(/\d+/.exec(written)?.[0]) : BigInt(written);
    if (typeof size !== 'bigint') return Number.NaN;
    if (Math.abs(Number(size)) > MAX_WIDTH) fail(`a width or precision may be ${MAX_WIDTH} at most`);
    return Number(size);
  }

  const text = format.replace(DIRECTIVE, (_, flags: string, ...parts: (string | undefined)[]) => {
    const [width, precision, position, letter] = [sizeOf(parts[0]), sizeOf(parts[1]), parts[2], parts[3]];
    const isBadPrecision = precision !== undefined && !(precision >= 0);
    const notes = (Number.isNaN(width) ? '%!(BADWIDTH)' : '') + (isBadPrecision ? '%!(BADPREC)' : '');
    if (!letter || letter === '%') return notes + (letter || '%!(NOVERB)');
    const value = take(position);
    if (value === undefined) return `${notes}%!${letter}(${position ? 'BADINDEX' : 'MISSING'})`;
    budget.spendOnWhole(value);
    budget.spend(countScalars(value) * (2 + Math.abs(width || 0) / 8 + (precision || 0)));
    const verb = { letter, flags: width && width < 0 ? `-${flags}` : flags, width: Math.abs(width || 0) };
    return notes + formatValue(value, { ...verb, precision: isBadPrecision ? undefined : precision });
  });
  if (isReordered || next >= values.length) return text;
  const extra = values.slice(next).map((value) => (value === null ? '<nil>' : `${typeOf(value)}=${show(value)}`));
  return `${text}%!(EXTRA ${extra.join(', ')})`;
}

/** A width applies to each of them. */
function countScalars(value: Value): number {
  const parts = value instanceof Struct ? [...value.fields.values()] : value instanceof Dict ? [...value] : value;
  return isList(parts) ? parts.reduce<number>((count, part) => count + countScalars(part), 0) : 1;
}
