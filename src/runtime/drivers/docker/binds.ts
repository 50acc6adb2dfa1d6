import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { DockerConfig } from '../../../jobspec/drivers/docker.ts';
import { ifPresent } from '../../files.ts';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../start-failure.ts';

export const FOLDERS_IN_CONTAINER = { shared: '/alloc', local: '/local', secrets: '/secrets' } as const;

/** What is mounted in a container, as `SOURCE:TARGET[:MODE]`. */
export function binds(folders: TaskFolders, config: Pick<DockerConfig, 'volumes' | 'volume_driver'>): string[] {
  const own = (['shared', 'local', 'secrets'] as const).map((name) => `${folders[name]}:${FOLDERS_IN_CONTAINER[name]}`);
  const volumes = config.volumes.map((volume) => {
    const [source, target, ...mode] = volume.split(':');
    if (!source || !target) {
      throw new StartFailure('validation', `volume "${volume}" is not of the form SOURCE:TARGET[:MODE]`);
    }
    // With a `volume_driver`, a relative source is the name of a volume.
    const isAsWritten = isAbsolute(source) || config.volume_driver !== '';
    return [isAsWritten ? source : inTaskFolder(source, folders), target, ...mode].join(':');
  });
  return [...own, ...volumes];
}

/** A job may mount any path of the host. A container may not choose one for its next start by leaving a link. */
function inTaskFolder(source: string, { root }: TaskFolders): string {
  const [path, allocationFolder] = [resolve(root, source), dirname(root)];
  if (isWithin(allocationFolder, path) && !isWithin(withoutLinks(allocationFolder), withoutLinks(path))) {
    throw new StartFailure('validation', `volume source "${source}" is a link that leads out of the allocation`);
  }
  return path;
}

const isWithin = (folder: string, path: string): boolean => `${path}/`.startsWith(`${folder}/`);

/** The engine makes a source that is missing, so the path need not exist. */
const withoutLinks = (path: string): string =>
  ifPresent(() => realpathSync(path)) ?? join(withoutLinks(dirname(path)), basename(path));
