import { createHash } from 'node:crypto';

/** Ids and numbers that look random, and follow from a seed alone. */
export interface Chance {
  /** Shaped like a UUID. */
  id(): string;
  /** A whole number from zero up to, but not including, `limit`. */
  below(limit: number): number;
}

const BLOCK_BYTES = 1024;

export function seededChance(seed: string): Chance {
  let block = Buffer.alloc(0);
  let blocksMade = 0;
  let offset = 0;

  function take(length: number): Buffer {
    if (offset + length > block.length) {
      block = createHash('shake128', { outputLength: BLOCK_BYTES }).update(`${blocksMade++}:${seed}`).digest();
      offset = 0;
    }
    offset += length;
    return block.subarray(offset - length, offset);
  }

  return {
    id() {
      const hex = take(16).toString('hex');
      return [hex.slice(0, 8), hex.slice(8, 12), hex.slice(12, 16), hex.slice(16, 20), hex.slice(20)].join('-');
    },
    below: (limit) => take(4).readUInt32BE() % limit,
  };
}
