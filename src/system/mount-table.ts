import { realpathSync } from 'node:fs';
import { isBeneath, isWithin } from './paths.ts';
import type { MountPoint } from './platform/platform.ts';
import { thisPlatform } from './platform/this-platform.ts';

/** The table names no links. A mount point is not looked at, since one whose server has gone may never answer. */
function asListed(folder: string, table: readonly MountPoint[]): string {
  if (table.some(({ path }) => path === folder)) return folder;
  try {
    return realpathSync(folder);
  } catch {
    return folder;
  }
}

/** Not the folder itself. Deepest first, which is an order to unmount them in. */
export function mountsBeneath(folder: string): string[] {
  const table = thisPlatform().mountTable();
  const listed = asListed(folder, table);
  return table.flatMap(({ path }) => (isBeneath(path, listed) ? path : [])).sort((a, b) => b.length - a.length);
}

/** The mount that the folder is, or lies on. */
export function mountHolding(folder: string): (MountPoint & { readonly isTheFolder: boolean }) | undefined {
  const table = thisPlatform().mountTable();
  const listed = asListed(folder, table);
  const mount = table
    .filter(({ path }) => isWithin(listed, path))
    .sort((a, b) => a.path.length - b.path.length)
    .at(-1);
  return mount && { ...mount, isTheFolder: mount.path === listed };
}
