// The way back from the names in a diff, whichever cluster made it, to the schema's fields.

import type { Block, Entry, Field, ValueField } from '../fields.ts';

export const nameInDiff = ([key, field]: Entry): string => field.diff || key;

const fieldNamed = (block: Block | undefined, name: string): Field | undefined =>
  block?.stored.find((entry) => nameInDiff(entry) === name)?.[1];

export function valueNamed(block: Block | undefined, name: string): ValueField | undefined {
  const field = fieldNamed(block, name);
  return field?.holds === 'value' ? field : undefined;
}

/** What the schema knows of one of a diff's objects. */
export interface Place {
  /** Undefined for a list, a free-form value, and what only a newer Nomad has. */
  readonly block: Block | undefined;
  /** The fields that tell it from others of its kind, such as a port's `Label`. None if it can occur only once. */
  readonly identity: readonly string[];
  /** Whether those are its name, rather than merely the first thing said of it. */
  readonly isNamed: boolean;
}

export function placeIn(parent: Block | undefined, name: string): Place {
  const field = fieldNamed(parent, name);
  if (!field || field.holds === 'value') return { block: undefined, identity: [], isNamed: false };
  const { block, holds, matchBy } = field;
  if (holds === 'block') return { block, identity: [], isNamed: false };
  const names = block.stored.filter(
    ([key, each]) => (each.holds === 'value' && each.isLabel) || (matchBy !== 'order' && matchBy?.includes(key)),
  );
  const isNamed = names.length > 0;
  return { block, identity: (isNamed ? names : block.stored.slice(0, 1)).map(nameInDiff), isNamed };
}
