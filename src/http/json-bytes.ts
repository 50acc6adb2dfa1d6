// Most of a long list's time goes into writing the same rows as JSON again, so the bytes of those that last are kept.

import { remember, sumBy } from '../base/collections.ts';

const LONGEST_JOINED_BYTES = 64 * 2 ** 20;

const kept = new WeakMap<object, Buffer | undefined>();
const sharedKeys = new WeakMap<object, string>();

const [OPEN, COMMA, CLOSE, END_OF_ROW] = [Buffer.from('['), Buffer.from(','), Buffer.from(']'), Buffer.from('}')];

/** Marks a row, or a whole list, that never changes and will be sent again. */
export function lasting<Value extends object>(value: Value): Value {
  kept.set(value, undefined);
  return value;
}

/** Marks a row whose `key` holds something large that other rows of the list hold too. It must have other keys. */
export function sharing<Row extends object>(key: string, row: Row): Row {
  sharedKeys.set(row, key);
  return row;
}

/** A very long list is left in pieces. What its rows share is one piece that recurs, so it may be larger than memory. */
export function jsonBytes(value: unknown, longestJoinedBytes = LONGEST_JOINED_BYTES): Buffer | Buffer[] {
  if (!Array.isArray(value)) return encode(value);
  const known = kept.get(value);
  if (known) return known;
  if (!value.some((row) => kept.has(row) || sharedKeys.has(row))) return keeping(value, encode(value));
  const pieces = piecesOf(value);
  return sumBy(pieces, ({ length }) => length) > longestJoinedBytes ? pieces : keeping(value, Buffer.concat(pieces));
}

function piecesOf(rows: readonly Record<string, unknown>[]): Buffer[] {
  const shared = new Map<unknown, Buffer>();
  const pieces: Buffer[] = [];
  for (const row of rows) {
    pieces.push(pieces.length === 0 ? OPEN : COMMA);
    const key = sharedKeys.get(row);
    if (key === undefined) pieces.push(kept.get(row) ?? keeping(row, encode(row)));
    else {
      const { [key]: part, ...own } = row;
      const opening = Buffer.from(`${JSON.stringify(own).slice(0, -1)},${JSON.stringify(key)}:`);
      const middle = remember(shared, part, () => encode(part));
      pieces.push(opening, middle, END_OF_ROW);
    }
  }
  return [...pieces, CLOSE];
}

function keeping(value: object, bytes: Buffer): Buffer {
  if (kept.has(value)) kept.set(value, bytes);
  return bytes;
}

const encode = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
