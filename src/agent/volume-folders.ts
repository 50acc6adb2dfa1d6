import { chmod, chown, mkdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { csiFolderOf } from '../model/nodes/site.ts';
import type { VolumeFolders } from '../server/host-volumes/host-volumes.ts';
import { removeTree } from '../system/remove-tree.ts';

/** Others may pass through, as a task's user must, but not list it. */
const PASSABLE = 0o711;
const UNCHANGED = -1;

/** The `mkdir` plugin: each volume is a folder in `parent`, named by its id. */
export const volumeFoldersIn = (parent: string): VolumeFolders => ({
  async make(volumeId, { mode, uid, gid }) {
    const path = join(parent, volumeId);
    await mkdir(path, { recursive: true, mode: 0o700 });
    await chmod(parent, PASSABLE);
    await chown(path, uid ?? UNCHANGED, gid ?? UNCHANGED);
    await chmod(path, mode);
    return path;
  },
  remove: (volumeId) => removeTree(join(parent, volumeId)),
  removeCsi: (key) => removeTree(csiFolderOf(parent, key)),
  verify: async (path) => void (await stat(path)),
});
