import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../system/paths.ts';
import { namesIn, readJson, writeJson } from '../files.ts';
import { fileNameOf, makePrivateFolder } from '../folders.ts';

/** One allocation's use of one volume. It holds what undoing that takes, which is nothing secret. */
export interface Holding {
  readonly allocationId: string;
  readonly volumeId: string;
  readonly pluginId: string;
  readonly externalId: string;
  /** The plugin's staging folder, from the allocations' folder, so that a copy of a home leaves the original alone. */
  readonly folder: string;
  /** These two start from `folder`. */
  readonly stagingPath: string;
  readonly targetPath: string;
  readonly isDevice: boolean;
  /** The most that the plugin may have done. It is raised before a call, and lowered after the one that undoes it. */
  readonly step: 'staging' | 'publishing' | 'published';
  /** It has been `published`, whatever it is now. */
  readonly wasPublished?: boolean;
}

/** Two volumes may be registered for the same storage, and the plugin knows only that. */
export const storageOf = ({ pluginId, externalId }: Pick<Holding, 'pluginId' | 'externalId'>): string =>
  JSON.stringify([pluginId, externalId]);

const nameOf = ({ allocationId, volumeId }: Pick<Holding, 'allocationId' | 'volumeId'>): string =>
  `${fileNameOf(`${allocationId}.${volumeId}`)}.json`;

const allRecords = (allocationsFolder: string): string => join(allocationsFolder, '.mounts');

/** For people: the volumes, of any node, that are mounted at these paths. */
export function volumesAt(allocationsFolder: string, paths: readonly string[]): string[] {
  const names = namesIn(allRecords(allocationsFolder)).flatMap((nodeId) => {
    const holdings = new Holdings(allocationsFolder, nodeId);
    const isThere = (each: Holding): boolean =>
      [each.targetPath, each.stagingPath].some((own) =>
        paths.some((path) => isWithin(path, holdings.onHost(each, own))),
      );
    return holdings.all.filter(isThere).map(({ volumeId, pluginId }) => `volume "${volumeId}" of plugin "${pluginId}"`);
  });
  return [...new Set(names)];
}

/** One node's records of its mounts. They outlive their allocations' records, as a mount may. */
export class Holdings {
  readonly #allocationsFolder: string;
  readonly #folder: string;
  readonly #byName = new Map<string, Holding>();

  constructor(allocationsFolder: string, nodeId: string) {
    this.#allocationsFolder = allocationsFolder;
    this.#folder = join(allRecords(allocationsFolder), fileNameOf(nodeId));
    for (const name of namesIn(this.#folder).filter((each) => each.endsWith('.json'))) {
      const holding = readJson<Holding>(join(this.#folder, name));
      if (holding) this.#byName.set(name, holding);
    }
  }

  get all(): Holding[] {
    return [...this.#byName.values()];
  }

  get(allocationId: string, volumeId: string): Holding | undefined {
    return this.#byName.get(nameOf({ allocationId, volumeId }));
  }

  put(holding: Holding): void {
    makePrivateFolder(this.#folder);
    writeJson(join(this.#folder, nameOf(holding)), holding);
    this.#byName.set(nameOf(holding), holding);
  }

  delete(holding: Holding): void {
    rmSync(join(this.#folder, nameOf(holding)), { force: true });
    this.#byName.delete(nameOf(holding));
  }

  /** Where one of the holding's paths is on the host. */
  onHost({ folder, targetPath }: Holding, path = targetPath): string {
    return join(this.#allocationsFolder, folder, path);
  }
}
