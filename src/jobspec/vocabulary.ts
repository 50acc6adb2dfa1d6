// What a file may say inside a block. It is worked out once for each block of the schema.

import { withDynamic } from '../hcl/json-syntax/outlines.ts';
import { type BlockOutline, ONLY_ARGUMENTS, type Outline } from '../hcl/json-syntax/parse.ts';
import { type Block, type Contents, type Field, unsetValue, type ValueField } from './fields.ts';

/** By their names in a file, each with its key in JSON. */
type Named<Of extends Field> = ReadonlyMap<string, readonly [key: string, field: Of]>;

export interface Vocabulary {
  readonly argumentFields: Named<ValueField>;
  readonly blockFields: Named<Field>;
  readonly labelKeys: readonly string[];
  readonly requiredNames: readonly string[];
  /** What an empty block gives. Copying this is far quicker than adding the fields one by one. */
  readonly unsaid: Contents;
}

const isMap = ({ kind }: ValueField): boolean => kind.form === 'map' || kind.form === 'freeform';

export const unsaidValue = (field: Field): unknown =>
  field.holds === 'value' && field.eager ? field.default : unsetValue(field);

const vocabularies = new WeakMap<Block, Vocabulary>();

export function vocabularyOf(schema: Block): Vocabulary {
  const known = vocabularies.get(schema);
  if (known) return known;
  const all = Object.entries(schema.fields);
  const values = all.filter((entry): entry is [string, ValueField] => entry[1].holds === 'value');
  const vocabulary = {
    argumentFields: byName(values.filter(([, field]) => !isMap(field) || field.asArgument)),
    blockFields: byName(
      all.filter(([, field]) => field.holds !== 'value' || (isMap(field) && field.asArgument !== 'only')),
    ),
    labelKeys: values.filter(([, field]) => field.isLabel).map(([key]) => key),
    requiredNames: values.flatMap(([, { required, hcl }]) => (required && hcl) || []),
    unsaid: { ...Object.fromEntries(all.map(([key, field]) => [key, unsaidValue(field)])) },
  };
  vocabularies.set(schema, vocabulary);
  return vocabulary;
}

const byName = <Of extends Field>(entries: readonly (readonly [string, Of])[]): Named<Of> =>
  new Map(entries.flatMap((entry) => (entry[1].hcl ? [[entry[1].hcl, entry]] : [])));

/** Tells HCL's JSON syntax which names are blocks. A map that may be either is an argument there. */
export function outlineOf(schema: Block): Outline {
  const { argumentFields, blockFields } = vocabularyOf(schema);
  const blockNamed = (type: string): BlockOutline | undefined => {
    const field = argumentFields.has(type) ? undefined : blockFields.get(type)?.[1];
    if (!field) return undefined;
    if (field.holds === 'value') return { labels: 0, inside: () => ONLY_ARGUMENTS };
    return { labels: vocabularyOf(field.block).labelKeys.length > 0 ? 1 : 0, inside: () => outlineOf(field.block) };
  };
  return withDynamic({ blockNamed });
}
