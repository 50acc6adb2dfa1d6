import { mkdirSync, mkdtempSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { deliver } from '../../../src/runtime/artifacts/deliver.ts';
import { fetchArtifact } from '../../../src/runtime/artifacts/fetch.ts';
import { artifactPolicy } from '../../../src/runtime/artifacts/settings.ts';
import { allocationFolders, taskFolders } from '../../../src/runtime/folders.ts';
import { hostPathOf } from '../../../src/runtime/task/paths.ts';
import { systemClock } from '../../../src/system/clock.ts';
import { temporaryFolder } from '../../support/temporary-folder.ts';

/** The text of each file beneath a folder, and `-> target` for each link. */
export function contentsOf(folder: string, within = folder) {
  const entries = readdirSync(within, { withFileTypes: true }).flatMap((entry) => {
    const path = join(within, entry.name);
    if (['.git', '.hg'].includes(entry.name)) return [];
    if (entry.isDirectory()) return Object.entries(contentsOf(folder, path));
    return [[relative(folder, path), entry.isFile() ? readFileSync(path, 'utf8') : `-> ${readlinkSync(path)}`]];
  });
  return Object.fromEntries(entries);
}

/** A task's folders, and a way to fetch into them with no node around. */
export function artifactBench({ environment = {}, ...settings } = {}) {
  const folder = temporaryFolder();
  const folders = allocationFolders(folder, 'id');
  const ofTask = taskFolders(folders, 'main');
  const outside = join(folder, 'outside');
  for (const path of [ofTask.local, folders.shared, outside]) mkdirSync(path, { recursive: true });
  const policy = artifactPolicy(settings, { PATH: process.env.PATH, HOME: folder, ...environment });
  const stop = new AbortController();
  return {
    ...ofTask,
    outside,
    stop,
    everything: () => contentsOf(folders.root),

    /** Gives what `local/` then holds. */
    async get(source: string, { mode = 'any', destination = 'local/', options, headers, insecure, owner } = {}) {
      const fetched = await fetchArtifact(
        {
          GetterSource: source,
          GetterMode: mode,
          GetterOptions: options,
          GetterHeaders: headers,
          GetterInsecure: insecure,
        },
        { scratchFolder: mkdtempSync(join(folder, "it's ")), policy, clock: systemClock, signal: stop.signal },
      );
      const place = { folders, taskFolders: ofTask, variables: () => new Map() };
      await deliver(fetched, { ...place, destination: hostPathOf(destination, place), owner });
      return contentsOf(ofTask.local);
    },
  };
}
