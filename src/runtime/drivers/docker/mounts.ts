import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { DockerConfig, DockerMount } from '../../../jobspec/drivers/docker.ts';
import { isWithin } from '../../../system/paths.ts';
import { ifPresent } from '../../files.ts';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { Mount } from '../driver.ts';

export const FOLDERS_IN_CONTAINER = { shared: '/alloc', local: '/local', secrets: '/secrets' } as const;

const PROPAGATIONS = { private: 'rprivate', 'host-to-task': 'rslave', bidirectional: 'rshared' } as const;

type MountConfig = Pick<DockerConfig, 'volumes' | 'volume_driver' | 'mount' | 'mounts'>;

/** All that is mounted in a container. What the job puts at a path comes before what the node would supply there. */
export function containerMounts(folders: TaskFolders, config: MountConfig, supplied: readonly Mount[]): object {
  const volumes = config.volumes.map((volume) => bindOf(volume, folders, config));
  const written = [...config.mount, ...config.mounts].map((mount) => writtenMount(mount, folders));
  const targets = [...volumes.map((bind) => bind.split(':')[1] ?? ''), ...written.map(({ Target }) => Target)];
  const taken = new Set(targets.map((target) => resolve('/', target)));
  const byTarget = new Map(supplied.map(suppliedMount).map((mount) => [mount.Target, mount]));
  const own = (['shared', 'local', 'secrets'] as const)
    .filter((name) => !taken.has(FOLDERS_IN_CONTAINER[name]) && !byTarget.has(FOLDERS_IN_CONTAINER[name]))
    .map((name) => `${folders[name]}:${FOLDERS_IN_CONTAINER[name]}`);
  return {
    Binds: [...own, ...volumes],
    Mounts: [...written, ...[...byTarget.values()].filter(({ Target }) => !taken.has(Target))],
    VolumeDriver: config.volume_driver,
  };
}

function bindOf(volume: string, folders: TaskFolders, { volume_driver }: MountConfig): string {
  const [source, target, ...mode] = volume.split(':');
  if (!source || !target) {
    throw new StartFailure('validation', `volume "${volume}" is not of the form SOURCE:TARGET[:MODE]`);
  }
  // With a `volume_driver`, a relative source is the name of a volume.
  return [volume_driver === '' ? sourceOnHost(source, folders) : source, target, ...mode].join(':');
}

interface EngineMount {
  readonly Target: string;
  readonly [setting: string]: unknown;
}

export const suppliedMount = ({ hostPath, taskPath, isReadOnly, propagation }: Mount): EngineMount => ({
  Type: 'bind',
  Source: hostPath,
  Target: resolve('/', taskPath),
  ReadOnly: isReadOnly,
  BindOptions: { Propagation: PROPAGATIONS[propagation] },
});

export const suppliedDevice = ({ hostPath, taskPath, isReadOnly }: Mount): object => ({
  PathOnHost: hostPath,
  PathInContainer: resolve('/', taskPath),
  CgroupPermissions: isReadOnly ? 'r' : 'rw',
});

/** The engine refuses options that are of another type of mount. */
function writtenMount(mount: DockerMount, folders: TaskFolders): EngineMount {
  const { type, source, bind_options: bind, tmpfs_options: tmpfs, volume_options: volume } = mount;
  const driver = volume?.driver_config;
  return {
    Type: type || 'volume',
    Source: type === 'bind' ? sourceOnHost(source, folders) : source,
    Target: mount.target,
    ReadOnly: mount.readonly,
    BindOptions: bind && { Propagation: bind.propagation },
    TmpfsOptions: tmpfs && { SizeBytes: tmpfs.size, Mode: tmpfs.mode },
    VolumeOptions: volume && {
      NoCopy: volume.no_copy,
      Labels: volume.labels,
      DriverConfig: driver && { Name: driver.name, Options: driver.options },
    },
  };
}

/** A job may mount any path of the host. A container may not choose one for its next start by leaving a link. */
export function sourceOnHost(source: string, { root }: TaskFolders): string {
  if (isAbsolute(source)) return source;
  const [path, allocationFolder] = [resolve(root, source), dirname(root)];
  if (isWithin(path, allocationFolder) && !isWithin(withoutLinks(path), withoutLinks(allocationFolder))) {
    throw new StartFailure('validation', `the path "${source}" is a link that leads out of the allocation`);
  }
  return path;
}

/** The engine makes a source that is missing, so the path need not exist. */
const withoutLinks = (path: string): string =>
  ifPresent(() => realpathSync(path)) ?? join(withoutLinks(dirname(path)), basename(path));
