// The words that the schema is written in. A block is a table of fields, keyed by their names in Nomad's JSON.
// Decoding, defaults, validation and the diff each walk those tables, and both of a block's types are inferred.

import { mapValues } from '../base/collections.ts';
import { type Kind, text } from './kinds.ts';

/** Says what is wrong with a value, if anything is. */
export type Rule<Value> = (value: Value) => string | undefined;

/**
 * How a diff shows a value. Among its block's fields: as `Name` or `Name[key]`; as just `key`; as a list joined by
 * commas; as `nil` if unset; or only if the block is edited, not added, perhaps as `5s`. As an object of its own: by key; by member if
 * it changed; or by member even if it did not.
 */
export type DiffStyle =
  | 'fields'
  | 'bare fields'
  | 'joined'
  | 'nil if unset'
  | 'if both exist'
  | 'duration if both exist'
  | 'object'
  | 'set'
  | 'set in context';

/** A field, or several taken together. */
export type Key = string | readonly string[];

interface Traits {
  /** A change to this field, or to anything in it, replaces the allocation. Other changes are made in place. */
  readonly replaces?: true;
  /** Nomad accepts it and does nothing with it. We do the same, but warn, with this advice. */
  readonly ignored?: string;
  /** Its name in a diff, where that is not its name in JSON; `false` where Nomad's diff leaves it out. */
  readonly diff?: string | false;
  /** In a diff, blocks that agree on one of these fields are one block, edited. Else a changed block goes and comes. */
  readonly matchBy?: readonly Key[] | 'order';
  /** When a whole list is new, Nomad's diff shows only the last of the blocks that agree on this field. */
  readonly lastPer?: Key;
  /** Nomad's diff of this block leaves out the fields that did not change. */
  readonly withoutContext?: true;
  /** Nomad's diff names this block even if it did not change, or is absent. */
  readonly listedIfUnchanged?: true;
  /** Nomad's diff takes this block for absent if all of its fields are blank. */
  readonly unlistedIfBlank?: true;
  /** Nomad's diff leaves this block out if the only change is to a field that it does not show. */
  readonly unlistedIfUnseen?: true;
  /** Nomad's diff shows each block of this map as one field, with this text. */
  readonly asText?: (contents: Contents) => string;
  /** Nomad does not check its fields here: they are checked where they end up, or by `checkBeyondNomad`. */
  readonly checkedElsewhere?: true;
}

interface ValueTraits<Value> extends Traits {
  /** For a field that tells unset from zero: what it is when unset. With `null`, it stays unset. */
  readonly default?: Value | null;
  /** The default is filled in as soon as a file is read, so `-output` shows it. */
  readonly eager?: true;
  /** For a field whose zero means unset: what it is then. */
  readonly ifEmpty?: Value;
  /** An empty map is stored as such, and not as null. */
  readonly keepsEmpty?: true;
  /** A file writes a map as a block, unless this allows or demands `name = { ... }`. */
  readonly asArgument?: 'too' | 'only';
  /** Where Nomad's diff does not show it in the way of its kind. See diff/diff.ts. */
  readonly diffAs?: DiffStyle;
  /** A file must set it. */
  readonly required?: true;
  readonly check?: Rule<Value>;
}

interface Placement {
  /** Its name in a job file, if a file can set it. */
  readonly hcl?: string;
  /** The last form of the job that has it: only a `file`, or also the job as `written`. Else it is stored too. */
  readonly until?: 'file' | 'written';
  /** The server's own bookkeeping, which is no part of the specification. */
  readonly serverOwned?: true;
}

export interface ValueField extends ValueTraits<unknown>, Placement {
  readonly holds: 'value';
  readonly kind: Kind<unknown>;
  /** A file gives it as the block's label. */
  readonly isLabel?: true;
}

export interface BlockField extends Traits, Placement {
  /** One block, a list of them, or a map of them by label. */
  readonly holds: 'block' | 'list' | 'map';
  readonly block: Block;
  /** Never null once stored: an absent block is all defaults, and an absent list is empty. */
  readonly always?: true;
}

export type Field = ValueField | BlockField;
export type Entry = readonly [key: string, field: Field];
export type Fields = Readonly<Record<string, Field>>;

/** A block's contents, to code that walks the schema. */
export type Contents = Readonly<Record<string, unknown>>;

/** Carries types, and is never set. `never` means that this form of the job lacks the field. */
interface Typed<InFile, AsWritten, AsStored> {
  readonly types?: { file: InFile; written: AsWritten; stored: AsStored };
}
type Form = 'file' | 'written' | 'stored';
type TypeOf<Of, In extends Form> = Of extends { readonly types?: infer Types extends Record<Form, unknown> }
  ? Types[In]
  : never;
type Shape<Table, In extends Form> = {
  readonly [Key in keyof Table as [TypeOf<Table[Key], In>] extends [never] ? never : Key]: TypeOf<Table[Key], In>;
};

/** Reports, in a sentence, why a file's block makes no sense. */
type Refuse = (reason: string) => void;

export interface Block<Table extends Fields = Fields> {
  readonly fields: Table;
  /** The fields that the job as written has, and those that the stored job has. */
  readonly written: readonly Entry[];
  readonly stored: readonly Entry[];
  /** Turns a file's shorthands into the fields that they stand for. */
  expand?(contents: Contents, refuse: Refuse): Contents;
}

/** A block as its author wrote it, where unset is not zero. */
export type Written<Of extends Block> = Shape<Of['fields'], 'written'>;
/** A block with its defaults, as the API returns it. */
export type Stored<Of extends Block> = Shape<Of['fields'], 'stored'>;

type Holding<AsWritten, AsStored> = Typed<AsWritten | null, AsWritten | null, AsStored>;

export const block = <Table extends Fields>(
  fields: Table,
  expand?: (contents: Shape<Table, 'file'>, refuse: Refuse) => Shape<Table, 'written'>,
): Block<Table> => ({
  fields,
  written: Object.entries(fields).filter(([, field]) => field.until !== 'file'),
  stored: Object.entries(fields).filter(([, field]) => field.until === undefined),
  expand: expand as Block['expand'],
});

export function attr<Value>(
  hcl: string | undefined,
  kind: Kind<Value>,
  traits: ValueTraits<NoInfer<Value>> & { default: null },
): ValueField & Holding<Value, Value | null>;
export function attr<Value>(
  hcl: string | undefined,
  kind: Kind<Value>,
  traits: ValueTraits<NoInfer<Value>> & { ifEmpty: NoInfer<Value> },
): ValueField & Holding<Value, NonNullable<Value>>;
export function attr<Value>(
  hcl: string | undefined,
  kind: Kind<Value>,
  traits?: ValueTraits<NoInfer<Value>>,
): ValueField & Holding<Value, Value>;
export function attr<Value>(hcl: string | undefined, kind: Kind<Value>, traits?: ValueTraits<Value>): ValueField {
  return { holds: 'value', hcl, kind, ...(traits as ValueTraits<unknown>) };
}

/** For `attr` and `one`: the API has this field, and a job file has no word for it. */
export const API_ONLY = undefined;

export const label = (traits?: ValueTraits<string>): ValueField & Holding<string, string> => ({
  ...attr(API_ONLY, text, traits),
  isLabel: true,
});

export const serverOwned = <Of extends Field>(field: Of): Of => ({ ...field, serverOwned: true, diff: false });

export function one<Of extends Block>(
  hcl: string | undefined,
  block: Of,
  traits: Traits & { always: true },
): BlockField & Holding<Written<Of>, Stored<Of>>;
export function one<Of extends Block>(
  hcl: string | undefined,
  block: Of,
  traits?: Traits,
): BlockField & Holding<Written<Of>, Stored<Of> | null>;
export function one(hcl: string | undefined, block: Block, traits?: Traits): BlockField {
  return { holds: 'block', hcl, block, ...traits };
}

export function many<Of extends Block>(
  hcl: string | undefined,
  block: Of,
  traits: Traits & { always: true },
): BlockField & Holding<readonly Written<Of>[], readonly Stored<Of>[]>;
export function many<Of extends Block>(
  hcl: string | undefined,
  block: Of,
  traits?: Traits,
): BlockField & Holding<readonly Written<Of>[], readonly Stored<Of>[] | null>;
export function many(hcl: string | undefined, block: Block, traits?: Traits): BlockField {
  return { holds: 'list', hcl, block, ...traits };
}

export const byLabel = <Of extends Block>(
  hcl: string,
  block: Of,
  traits?: Traits,
): BlockField & Holding<Readonly<Record<string, Written<Of>>>, Readonly<Record<string, Stored<Of>>> | null> => ({
  holds: 'map',
  hcl,
  block,
  ...traits,
});

/** A way to say something in a file that the block's `expand` turns into other fields. */
export const shorthand = <Of extends Field>(field: Of): Field & Typed<TypeOf<Of, 'file'>, never, never> =>
  ({ ...field, until: 'file' }) as Field;

/** A field that has done its work, or lost its meaning, by the time the job is stored. */
export const unstored = <Of extends Field>(
  field: Of,
): Field & Typed<TypeOf<Of, 'file'>, TypeOf<Of, 'written'>, never> => ({ ...field, until: 'written' }) as Field;

/** What a field holds, in the job as written, when nothing was said. */
export const unsetValue = (field: Field): unknown =>
  field.holds === 'value' && field.default === undefined ? field.kind.zero : null;

/** The blocks in a field's value, each with the steps that lead from the field to it. */
export function blocksIn(field: BlockField, value: unknown): [steps: (string | number)[], contents: Contents][] {
  if (value === null || value === undefined) return [];
  if (field.holds === 'block') return [[[], value as Contents]];
  if (field.holds === 'list') return (value as Contents[]).map((each, index) => [[index], each]);
  return Object.entries(value as Record<string, Contents>).map(([key, each]) => [[key], each]);
}

/** A field's value, which is not null, with each of its blocks changed. */
export function mapBlocks({ holds }: BlockField, value: unknown, change: (contents: Contents) => Contents): unknown {
  if (holds === 'block') return change(value as Contents);
  if (holds === 'list') return (value as Contents[]).map((each) => change(each));
  return mapValues(value as Record<string, Contents>, (each) => change(each));
}
