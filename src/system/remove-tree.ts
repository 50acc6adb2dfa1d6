import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { mountsBeneath } from './mount-table.ts';

/** Removes a folder that tasks have written to. Links are not followed, and nothing goes if a mount is inside. */
export async function removeTree(folder: string): Promise<void> {
  const [mounted] = mountsBeneath(folder);
  if (mounted) throw new Error(`${mounted} is still mounted, and what it holds would be lost`);
  try {
    await rm(folder, { recursive: true, force: true });
  } catch {
    // Tasks leave read-only folders, as Go's module cache does, and nothing can be removed from those.
    await makeWritable(folder);
    await rm(folder, { recursive: true, force: true, maxRetries: 2 });
  }
}

/** The first removal may still be at work in here, so what has gone meanwhile is no error. */
async function makeWritable(folder: string): Promise<void> {
  const entries = await chmod(folder, 0o700)
    .then(() => readdir(folder, { withFileTypes: true }))
    .catch(() => []);
  for (const entry of entries) if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
}
