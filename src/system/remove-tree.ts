import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** Removes a folder that tasks have written to. Links are not followed. */
export async function removeTree(folder: string): Promise<void> {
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
