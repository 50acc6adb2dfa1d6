import { type BigIntStats, constants } from 'node:fs';
import { chmod, copyFile, lchown, link, lstat, lutimes, mkdir, readdir, readlink, symlink } from 'node:fs/promises';

const SLASH = Buffer.from('/');
const BLOCK_BYTES = 512n;
const HARMLESS_HOLE_BYTES = 1n << 20n;

/**
 * Copies a folder that nothing writes to, with its modes, owners, times and links. No link is followed.
 * Sockets, pipes and devices hold no data, and are left out. Paths are bytes, since a task's names need not be UTF-8.
 */
export function copyTree(source: string, destination: string, signal: AbortSignal): Promise<void> {
  /** By inode, the copy of each file that has more than one name. */
  const copies = new Map<bigint, Buffer>();

  async function copy(from: Buffer, to: Buffer): Promise<void> {
    signal.throwIfAborted();
    const stats = await lstat(from, { bigint: true });
    const earlier = copies.get(stats.ino);
    if (earlier) return link(earlier, to);
    if (stats.isDirectory()) {
      await mkdir(to, 0o700);
      for (const name of await readdir(from, 'buffer'))
        await copy(Buffer.concat([from, SLASH, name]), Buffer.concat([to, SLASH, name]));
    } else if (stats.isSymbolicLink()) await symlink(await readlink(from, 'buffer'), to);
    else if (stats.isFile()) {
      await copyFile(from, to, constants.COPYFILE_EXCL | cloning(stats));
      if (stats.nlink > 1n) copies.set(stats.ino, to);
    } else return;
    await copyTraits(stats, to);
  }

  return copy(Buffer.from(source), Buffer.from(destination));
}

/** A plain copy would fill a sparse file's holes, and perhaps the disk. Such a file is cloned, or the copy fails. */
const cloning = ({ size, blocks }: BigIntStats): number =>
  size - blocks * BLOCK_BYTES > HARMLESS_HOLE_BYTES ? constants.COPYFILE_FICLONE_FORCE : constants.COPYFILE_FICLONE;

/** The owner comes first, since changing it clears a set-user-id bit. */
async function copyTraits(stats: BigIntStats, path: Buffer): Promise<void> {
  await lchown(path, Number(stats.uid), Number(stats.gid));
  if (!stats.isSymbolicLink()) await chmod(path, Number(stats.mode) & 0o7777);
  await lutimes(path, Number(stats.atimeNs) / 1e9, Number(stats.mtimeNs) / 1e9);
}
