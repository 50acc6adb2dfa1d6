import type { StringMap } from './record.ts';

/** What an operator has set while the node ran. Null hides a key of its static meta. */
export type DynamicMeta = Readonly<Record<string, string | null>>;

export interface NodeMeta {
  /** What jobs see. */
  readonly Meta: StringMap;
  readonly Dynamic: DynamicMeta;
  /** From the agent's configuration, or from `node add`. */
  readonly Static: StringMap;
}

export function nodeMeta(Static: StringMap = {}, Dynamic: DynamicMeta = {}): NodeMeta {
  const set = Object.entries({ ...Static, ...Dynamic }).filter((pair): pair is [string, string] => pair[1] !== null);
  return { Meta: Object.fromEntries(set), Dynamic, Static };
}

/** A null is kept only where there is a static key for it to hide. */
export const withMetaChanges = (Static: StringMap, before: DynamicMeta, changes: DynamicMeta): DynamicMeta =>
  Object.fromEntries(
    Object.entries({ ...before, ...changes }).filter(([key, value]) => value !== null || Object.hasOwn(Static, key)),
  );

/** HCL identifiers joined by dots, so that a job can name it as `${meta.KEY}`. */
export const isMetaKey = (key: string): boolean =>
  key.split('.').every((part) => /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(part));
