// Most of a long list's time goes into writing the same rows as JSON again, so the bytes of those that last are kept.

import { remember } from '../base/collections.ts';

const kept = new WeakMap<object, Buffer | undefined>();
const sharedKeys = new WeakMap<object, string>();

const [OPEN, COMMA, CLOSE, END_OF_ROW] = [Buffer.from('['), Buffer.from(','), Buffer.from(']'), Buffer.from('}')];

/** Marks a row that never changes and will be listed again. */
export function lasting<Row extends object>(row: Row): Row {
  kept.set(row, undefined);
  return row;
}

/** Marks a row whose `key` holds something large that other rows of the list hold too. It must have other keys. */
export function sharing<Row extends object>(key: string, row: Row): Row {
  sharedKeys.set(row, key);
  return row;
}

/** The JSON, in pieces. What rows share is one piece that recurs, so the whole may be larger than memory. */
export function jsonBytes(value: unknown): Buffer[] {
  if (!Array.isArray(value) || !value.some((row) => kept.has(row) || sharedKeys.has(row))) return [encode(value)];
  const shared = new Map<unknown, Buffer>();
  const pieces: Buffer[] = [];
  for (const row of value) {
    pieces.push(pieces.length === 0 ? OPEN : COMMA);
    const key = sharedKeys.get(row);
    if (key === undefined) pieces.push(rowBytes(row));
    else {
      const { [key]: part, ...own } = row;
      const opening = Buffer.from(`${JSON.stringify(own).slice(0, -1)},${JSON.stringify(key)}:`);
      pieces.push(
        opening,
        remember(shared, part, () => encode(part)),
        END_OF_ROW,
      );
    }
  }
  return [...pieces, CLOSE];
}

function rowBytes(row: object): Buffer {
  const bytes = kept.get(row) ?? encode(row);
  if (kept.has(row)) kept.set(row, bytes);
  return bytes;
}

const encode = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
