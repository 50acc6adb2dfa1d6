import { join } from 'node:path';
import { readJson } from '../../files.ts';

/** The agent's own. */
export type Environment = Readonly<Record<string, string | undefined>>;

export const dockerConfigFolder = ({ DOCKER_CONFIG, HOME }: Environment): string | undefined =>
  DOCKER_CONFIG || (HOME && join(HOME, '.docker'));

/** As for the Docker CLI, a file that cannot be read has no settings. One that `sudo docker` wrote is root's alone. */
export function readSettings<Settings>(path: string): Settings | undefined {
  try {
    return readJson<Settings>(path) ?? undefined;
  } catch {
    return undefined;
  }
}
