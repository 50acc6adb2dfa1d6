import { watch } from 'node:fs';

const FALLBACK_INTERVAL_MS = 500;

/** Calls back when a file in the folder is made or changed. Returns a way to stop. */
export function watchFolder(folder: string, onChange: () => void): () => void {
  try {
    const watcher = watch(folder, onChange).on('error', onChange);
    return () => watcher.close();
  } catch {
    // The system allows each user only so many watches, and an editor may have taken them all.
    const timer = setInterval(onChange, FALLBACK_INTERVAL_MS);
    return () => clearInterval(timer);
  }
}
