import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { EngineLocation } from './engine.ts';
import { dockerConfigFolder, type Environment, readSettings } from './settings-files.ts';

interface Context {
  readonly Endpoints?: { readonly docker?: { readonly Host?: string } };
}

/**
 * As the Docker CLI does: `DOCKER_HOST`, then `DOCKER_CONTEXT`, then the current context. Where it would try only the
 * system's socket, we go on to those of a rootless engine, Docker Desktop and Podman.
 */
export function findDocker(environment: Environment, runFolder = '/var/run'): EngineLocation {
  const { DOCKER_HOST, DOCKER_CONTEXT, XDG_RUNTIME_DIR, HOME } = environment;
  if (DOCKER_HOST) return dockerAt(DOCKER_HOST);
  const folder = dockerConfigFolder(environment);
  const context =
    DOCKER_CONTEXT ||
    (folder && readSettings<{ currentContext?: string }>(join(folder, 'config.json'))?.currentContext);
  if (context && context !== 'default') return ofContext(String(context), folder);
  const usual = [
    ...socketIn(runFolder, 'docker.sock'),
    ...socketIn(XDG_RUNTIME_DIR, 'docker.sock'),
    ...socketIn(HOME, '.docker/run/docker.sock'),
    ...socketIn(HOME, '.docker/desktop/docker.sock'),
  ];
  return { name: 'Docker', hosts: [...usual, ...findPodman(environment, runFolder).hosts] };
}

export const dockerAt = (host: string): EngineLocation => ({ name: 'Docker', hosts: [host] });

export function findPodman({ CONTAINER_HOST, XDG_RUNTIME_DIR }: Environment, runFolder = '/var/run'): EngineLocation {
  const usual = [XDG_RUNTIME_DIR, runFolder].flatMap((folder) => socketIn(folder, 'podman/podman.sock'));
  return { name: 'Podman', hosts: CONTAINER_HOST ? [CONTAINER_HOST] : usual };
}

const socketIn = (folder: string | undefined, path: string): string[] =>
  folder ? [`unix://${join(folder, path)}`] : [];

function ofContext(name: string, folder: string | undefined): EngineLocation {
  const id = createHash('sha256').update(name).digest('hex');
  const context = folder ? readSettings<Context>(join(folder, 'contexts/meta', id, 'meta.json')) : undefined;
  const host = context?.Endpoints?.docker?.Host;
  if (host) return dockerAt(String(host));
  return { name: 'Docker', hosts: [], obstacle: `Docker's context "${name}" does not exist: see "docker context ls"` };
}
