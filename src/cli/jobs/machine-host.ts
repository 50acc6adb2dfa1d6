import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { Host } from '../../hcl/host.ts';

/** This machine, for the functions of a job file. */
export const machineHost = (workingFolder: string = process.cwd()): Host => ({
  uuid: () => randomUUID(),
  files: {
    workingFolder,
    get homeFolder(): string {
      return homedir();
    },
    inspect(path) {
      const stats = statSync(path, { throwIfNoEntry: false });
      return (
        stats && { kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'other', sizeBytes: stats.size }
      );
    },
    read: (path) => readFileSync(path),
    list: (path) => readdirSync(path),
  },
});
