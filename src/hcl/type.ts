import { isMapping, isSequence, type Value } from './value.ts';

export type Type =
  | { readonly kind: 'any' | 'string' | 'number' | 'bool' }
  | { readonly kind: 'list' | 'set' | 'map'; readonly element: Type }
  | { readonly kind: 'tuple'; readonly elements: readonly Type[] }
  | { readonly kind: 'object'; readonly attributes: ReadonlyMap<string, Type> };

export const ANY: Type = { kind: 'any' };

/** Null has no type of its own here: it is `any`. */
export function typeOf(value: Value): Type {
  if ((isSequence(value) || isMapping(value)) && value.element && value.kind !== 'tuple' && value.kind !== 'object') {
    return { kind: value.kind, element: value.element };
  }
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

/** The one type that all of these convert to, if there is one. They come from `typeOf`, so attributes are in order. */
export function unify(all: readonly Type[]): Type | undefined {
  const types = all.filter((type) => type.kind !== 'any');
  const [first = ANY] = types;
  if (types.length <= 1) return first;
  const allAre = (...kinds: Type['kind'][]): boolean => types.every((type) => kinds.includes(type.kind));
  if (allAre('string', 'number', 'bool')) {
    return allAre(first.kind) ? first : types.find((type) => type.kind === 'string');
  }
  if (types.every((type) => hasShapeOf(first, type))) return unifyMembers(first, types);
  if (allAre('object', 'map')) return collectionOf('map', types);
  if (!allAre('tuple', 'list', 'set')) return undefined;
  return collectionOf(allAre('set', 'tuple') && !allAre('tuple') ? 'set' : 'list', types);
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

/** Whether both are tuples of one length, or objects with the same names. */
function hasShapeOf(model: Type, type: Type): boolean {
  if (model.kind === 'tuple') return type.kind === 'tuple' && type.elements.length === model.elements.length;
  if (model.kind !== 'object' || type.kind !== 'object') return false;
  return (
    type.attributes.size === model.attributes.size &&
    [...type.attributes.keys()].every((name) => model.attributes.has(name))
  );
}

/** Types of one shape keep it, and are unified member by member. */
function unifyMembers(model: Type, types: readonly Type[]): Type | undefined {
  const rows = types.map(membersOf);
  const members = membersOf(model).map((_, index) => unify(rows.map((row) => row[index] ?? ANY)));
  if (!members.every((member) => member !== undefined)) return undefined;
  if (model.kind !== 'object') return { kind: 'tuple', elements: members };
  return {
    kind: 'object',
    attributes: new Map([...model.attributes.keys()].map((name, index) => [name, members[index] ?? ANY])),
  };
}
