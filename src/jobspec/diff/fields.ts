// The leaves of a diff: values as named text, compared name by name.

import { compare, isObject } from '../../base/collections.ts';
import type { DiffType, FieldDiff, ObjectDiff } from './types.ts';

export type Flat = readonly (readonly [name: string, text: string])[];

export const orNull = <Item>(items: readonly Item[]): readonly Item[] | null => (items.length > 0 ? items : null);

export const typeOfChange = (existed: boolean, exists: boolean): DiffType =>
  existed === exists ? 'Edited' : exists ? 'Added' : 'Deleted';

/** `{a: [{b: 1}]}` under the name `x` is `x[a][0][b] = 1`. */
export function flatten(name: string, value: unknown, print: (leaf: unknown) => string = String): Flat {
  if (Array.isArray(value)) return value.flatMap((each, index) => flatten(`${name}[${index}]`, each, print));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, each]) => flatten(name ? `${name}[${key}]` : key, each, print));
  return value === null || value === undefined ? [] : [[name, print(value)]];
}

const fieldDiff = (Name: string, Old: string, New: string): FieldDiff => ({
  Type: Old === New ? 'None' : typeOfChange(Old !== '', New !== ''),
  Name,
  Old,
  New,
  Annotations: null,
});

/** Every field of either side, changed or not, by name. */
export function diffFields(before: Flat, after: Flat): FieldDiff[] {
  const [was, is] = [new Map(before), new Map(after)];
  const names = [...new Set([...was.keys(), ...is.keys()])].sort(compare);
  return names.map((name) => fieldDiff(name, was.get(name) ?? '', is.get(name) ?? ''));
}

export const isChanged = ({ Type }: { readonly Type: DiffType }): boolean => Type !== 'None';

/** A list whose order means nothing, such as tags: each member stays, comes or goes. */
export function diffSet(name: string, before: readonly unknown[], after: readonly unknown[]): ObjectDiff {
  const [was, is] = [new Set(before.map(String)), new Set(after.map(String))];
  const fields = [...new Set([...was, ...is])]
    .map((member) => fieldDiff(name, was.has(member) ? member : '', is.has(member) ? member : ''))
    .sort((a, b) => compare(a.Old, b.Old) || compare(a.New, b.New));
  const changes = new Set(fields.filter(isChanged).map(({ Type }) => Type));
  const [only = 'None'] = changes;
  return { Type: changes.size > 1 ? 'Edited' : only, Name: name, Fields: orNull(fields), Objects: null };
}

export function diffFreeform(name: string, before: unknown, after: unknown): ObjectDiff {
  const fields = diffFields(flatten('', before, asGoFloat), flatten('', after, asGoFloat));
  const type = fields.some(isChanged) || !before !== !after ? typeOfChange(!!before, !!after) : 'None';
  return { Type: type, Name: name, Fields: orNull(fields), Objects: null };
}

/** Nomad holds every free-form number as a float, and prints a million as `1e+06`. */
function asGoFloat(value: unknown): string {
  if (typeof value !== 'number' || value === 0 || (Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6))
    return String(value);
  return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}

const TYPE_ORDER: readonly DiffType[] = ['Edited', 'Added', 'Deleted', 'None'];

const contentsOf = ({ Fields }: ObjectDiff): string =>
  (Fields ?? []).flatMap(({ Name, Old, New }) => [Name, Old, New]).join('\0');

/** The order of objects that have one name: by the kind of change, the smaller first, and then by their fields. */
export const compareNamesakes = (a: ObjectDiff, b: ObjectDiff): number =>
  TYPE_ORDER.indexOf(a.Type) - TYPE_ORDER.indexOf(b.Type) ||
  (a.Fields?.length ?? 0) - (b.Fields?.length ?? 0) ||
  (a.Objects?.length ?? 0) - (b.Objects?.length ?? 0) ||
  compare(contentsOf(a), contentsOf(b));
