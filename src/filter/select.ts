import { isObject } from '../base/collections.ts';
import { UserError } from '../base/errors.ts';
import { didYouMean } from '../base/words.ts';

/** JSON does not tell a map from a struct, so the fields whose keys are chosen by users are known by name. */
const MAP_FIELDS = new Set([
  'Attributes',
  'CSIControllerPlugins',
  'CSINodePlugins',
  'CanaryMeta',
  'ClassEligibility',
  'ClassExhausted',
  'ClassFiltered',
  'Config',
  'ConstraintFiltered',
  'Details',
  'DimensionExhausted',
  'Drivers',
  'Env',
  'FailedTGAllocs',
  'GetterHeaders',
  'GetterOptions',
  'Header',
  'HostNetworks',
  'HostVolumes',
  'Items',
  'Links',
  'Meta',
  'NodeMeta',
  'NodesAvailable',
  'Options',
  'QueuedAllocations',
  'ServiceMeta',
  'ServiceTaggedAddresses',
  'Summary',
  'TaggedAddresses',
  'TaskGroups',
  'TaskResources',
  'TaskStates',
  'Tasks',
  'Volumes',
]);

/** A value within a record. It is undefined for a key that a map lacks, and for anything under null. */
export interface Selected {
  readonly value: unknown;
  /** From the top of the record. */
  readonly path: readonly string[];
}

export const cannotFilter = (cause: string, why?: string): UserError =>
  new UserError(`Invalid filter: ${cause}`, { code: 'invalid', why });

export function describe({ value, path }: Selected): string {
  const kind = Array.isArray(value) ? 'a list' : isObject(value) ? 'an object' : `a ${typeof value}`;
  return `${path.join('.')} is ${kind}`;
}

export function stepInto(parent: Selected, key: string): Selected {
  const { value } = parent;
  const path = [...parent.path, key];
  if (value === null || value === undefined) return { value: undefined, path };
  if (Array.isArray(value)) {
    if (/^\d+$/.test(key)) return { value: value[Number(key)], path };
    const list = parent.path.join('.');
    throw cannotFilter(
      `${describe(parent)}, so it has no field "${key}".`,
      `Use an index (${list}.0), or: any ${list} as item { ... }`,
    );
  }
  if (!isObject(value)) throw cannotFilter(`${describe(parent)}, so it has no field "${key}".`);
  if (Object.hasOwn(value, key)) return { value: value[key], path };
  if (MAP_FIELDS.has(parent.path.at(-1) ?? '')) return { value: undefined, path };
  throw unknownField(path, Object.keys(value));
}

export function unknownField(path: readonly string[], fields: readonly string[]): UserError {
  const suggestion = didYouMean(path.at(-1) ?? '', fields);
  return cannotFilter(
    `there is no field "${path.join('.')}".${suggestion}`,
    suggestion ? undefined : `The fields are ${fields.toSorted().join(', ')}.`,
  );
}
