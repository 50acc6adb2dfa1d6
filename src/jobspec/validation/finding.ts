import type { Path, Problem } from '../problem.ts';

/** A check's result. Its path starts at the block that was checked. False stands for "nothing wrong". */
export type Finding = Problem | false | null | undefined | '' | 0;

export const error = (message: string, ...path: Path): Problem => ({ severity: 'error', message, path });

export const warning = (message: string, ...path: Path): Problem => ({ severity: 'warning', message, path });

/** Moves findings about a part to the block that holds it. */
export const under = (path: Path, findings: readonly Finding[]): Problem[] =>
  findings.flatMap((finding) => (finding ? [{ ...finding, path: [...path, ...finding.path] }] : []));

/** Checks the block at `key`, if there is one. */
export const inBlock = <Key extends string, Parent extends Readonly<Record<Key, unknown>>>(
  parent: Parent,
  key: Key,
  check: (block: NonNullable<Parent[Key]>) => readonly Finding[],
): Problem[] => (parent[key] ? under([key], check(parent[key])) : []);

/** Checks each block of the list at `key`. */
export const inEach = <Key extends string, Parent extends Readonly<Record<Key, readonly unknown[] | null>>>(
  parent: Parent,
  key: Key,
  check: (block: NonNullable<Parent[Key]>[number], index: number) => readonly Finding[],
): Problem[] => (parent[key] ?? []).flatMap((each, index) => under([key, index], check(each, index)));

/** Gives a test that is true from the second time on that it is asked about a key. */
export function repeats<Key>(): (key: Key) => boolean {
  const seen = new Set<Key>();
  return (key) => seen.size === seen.add(key).size;
}

export const quote = (text: string): string => JSON.stringify(text);
