import { mapValues } from '../base/collections.ts';
import type { Block, BlockField, Contents, Stored, ValueField, Written } from './fields.ts';
import { isEmpty } from './kinds.ts';

/** Fills in the defaults that the schema declares, and leaves out what a stored job does not have. */
export const withDefaults = <Of extends Block>(block: Of, written: Partial<Written<Of>>): Stored<Of> =>
  fill(block, written) as Stored<Of>;

function fill(block: Block, contents: Contents): Contents {
  const filled: Record<string, unknown> = {};
  for (const [key, field] of block.stored) {
    const given = field.ignored ? null : contents[key];
    filled[key] = field.holds === 'value' ? fillValue(field, given) : fillBlocks(field, given);
  }
  return filled;
}

function fillValue({ kind, ifEmpty, keepsEmpty, default: ifUnset = kind.zero }: ValueField, given: unknown): unknown {
  const value = given ?? ifUnset;
  if (keepsEmpty || !isEmpty(value)) return value;
  return ifEmpty ?? (kind.form === 'scalar' ? value : null);
}

function fillBlocks({ holds, block, always }: BlockField, given: unknown): unknown {
  if (holds === 'block') return given || always ? fill(block, (given ?? {}) as Contents) : null;
  if (isEmpty(given)) return always ? [] : null;
  if (holds === 'list') return (given as Contents[]).map((each) => fill(block, each));
  return mapValues(given as Record<string, Contents>, (each) => fill(block, each));
}
