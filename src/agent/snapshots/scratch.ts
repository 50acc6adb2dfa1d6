import { mkdtempSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { namesIn } from '../../runtime/files.ts';
import { comesOfFullDisk } from '../full-disk.ts';

const PREFIX = 'snapshot-scratch-';

/** Lends a folder that is the owner's alone. `action` follows "Cannot", should the disk fail. */
export async function withScratch<Result>(
  parent: string,
  action: string,
  use: (folder: string) => Promise<Result>,
): Promise<Result> {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(parent, PREFIX));
    return await use(folder);
  } catch (cause) {
    if (comesOfFullDisk(cause)) {
      throw new UserError(`Cannot ${action}: the disk is full.`, {
        code: 'failed',
        why: `It takes room in ${parent} for a copy of the database.`,
        next: 'Nothing was changed. Make room on that disk, and try again.',
        cause,
      });
    }
    if (cause instanceof UserError) throw cause;
    throw new UserError(`Cannot ${action}.`, { code: 'failed', why: messageOf(cause), cause });
  } finally {
    if (folder) await rm(folder, { recursive: true, force: true });
  }
}

/** Removes those of a process that was killed. The caller holds the home's lock. */
export function clearScratch(parent: string): void {
  for (const name of namesIn(parent))
    if (name.startsWith(PREFIX)) rmSync(join(parent, name), { recursive: true, force: true });
}
