import { isMapping, isSequence, type Value } from './value.ts';

export type Type =
  | { readonly kind: 'any' | 'string' | 'number' | 'bool' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly element: Type }
  | { readonly kind: 'tuple'; readonly elements: readonly Type[] }
  | { readonly kind: 'object'; readonly attributes: ReadonlyMap<string, Type> };

export const ANY: Type = { kind: 'any' };

/** Null has no type of its own here, and nor have the items of an empty list: both are `any`. */
export function typeOf(value: Value): Type {
  if (isSequence(value)) {
    const elements = value.items.map(typeOf);
    return value.kind === 'tuple' ? { kind: 'tuple', elements } : { kind: value.kind, element: unify(elements) ?? ANY };
  }
  if (isMapping(value)) {
    const attributes = new Map([...value.entries].map(([name, entry]) => [name, typeOf(entry)]));
    return value.kind === 'object'
      ? { kind: 'object', attributes }
      : { kind: 'map', element: unify([...attributes.values()]) ?? ANY };
  }
  if (value === null) return ANY;
  return { kind: typeof value === 'string' ? 'string' : typeof value === 'boolean' ? 'bool' : 'number' };
}

export function describeType(type: Type): string {
  if (!('element' in type)) return type.kind;
  return `${type.kind} of ${type.element.kind === 'any' ? 'any single type' : describeType(type.element)}`;
}

/** The one type that all of these convert to, if there is one. */
export function unify(all: readonly Type[]): Type | undefined {
  const types = all.filter((type) => type.kind !== 'any');
  const [first = ANY] = types;
  if (types.length <= 1) return first;
  const allAre = (...kinds: Type['kind'][]): boolean => types.every((type) => kinds.includes(type.kind));
  if (allAre('string', 'number', 'bool')) {
    return allAre(first.kind) ? first : types.find((type) => type.kind === 'string');
  }
  if (allAre('tuple', 'list', 'set')) {
    return unifyTuples(types) ?? collectionOf(allAre('set', 'tuple') && !allAre('tuple') ? 'set' : 'list', types);
  }
  return allAre('object', 'map') ? (unifyObjects(types) ?? collectionOf('map', types)) : undefined;
}

function membersOf(type: Type): readonly Type[] {
  if (type.kind === 'tuple') return type.elements;
  if (type.kind === 'object') return [...type.attributes.values()];
  return 'element' in type ? [type.element] : [];
}

function collectionOf(kind: 'list' | 'set' | 'map', types: readonly Type[]): Type | undefined {
  const element = unify(types.flatMap(membersOf));
  return element && { kind, element };
}

/** Tuples of one length stay a tuple, unified place by place. */
function unifyTuples(types: readonly Type[]): Type | undefined {
  const rows = types.flatMap((type) => (type.kind === 'tuple' ? [type.elements] : []));
  const [first = []] = rows;
  if (rows.length < types.length || rows.some((row) => row.length !== first.length)) return undefined;
  const elements = first.map((_, index) => unify(rows.map((row) => row[index] ?? ANY)));
  return elements.every((element) => element !== undefined) ? { kind: 'tuple', elements } : undefined;
}

/** Objects with the same names stay an object, unified name by name. */
function unifyObjects(types: readonly Type[]): Type | undefined {
  const rows = types.flatMap((type) => (type.kind === 'object' ? [type.attributes] : []));
  const names = [...(rows[0]?.keys() ?? [])];
  const isAlike = (row: ReadonlyMap<string, Type>): boolean =>
    row.size === names.length && names.every((name) => row.has(name));
  if (rows.length < types.length || !rows.every(isAlike)) return undefined;
  const attributes = new Map<string, Type>();
  for (const name of names) {
    const type = unify(rows.map((row) => row.get(name) ?? ANY));
    if (!type) return undefined;
    attributes.set(name, type);
  }
  return { kind: 'object', attributes };
}
