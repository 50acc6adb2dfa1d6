// Most of a long list's time goes into writing the same rows as JSON again, so the bytes of those that last are kept.

const kept = new WeakMap<object, Buffer | undefined>();

const [OPEN, COMMA, CLOSE] = [Buffer.from('['), Buffer.from(','), Buffer.from(']')];

/** Marks a row that never changes and will be listed again. */
export function lasting<Row extends object>(row: Row): Row {
  kept.set(row, undefined);
  return row;
}

export function jsonBytes(value: unknown): Buffer {
  if (!Array.isArray(value) || !value.some((row) => kept.has(row))) return encode(value);
  return Buffer.concat([...value.flatMap((row, place) => [place === 0 ? OPEN : COMMA, rowBytes(row)]), CLOSE]);
}

function rowBytes(row: object): Buffer {
  const bytes = kept.get(row) ?? encode(row);
  if (kept.has(row)) kept.set(row, bytes);
  return bytes;
}

const encode = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
