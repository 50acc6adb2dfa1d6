import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, resolve } from 'node:path';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../start-failure.ts';

function isFile(path: string, access: number): boolean {
  try {
    accessSync(path, access);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

const onPath = (name: string, searchPath: string): string[] =>
  searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder, name));

export const findOnPath = (name: string, searchPath: string): string | undefined =>
  onPath(name, searchPath).find((path) => isFile(path, constants.X_OK));

export const isOnPath = (name: string, searchPath: string): boolean => findOnPath(name, searchPath) !== undefined;

/** Looks where Nomad does: in the task's `local/`, in its folder, and then on the PATH. */
export function findProgram(command: string, { local, root }: TaskFolders, searchPath: string): string {
  const isBareName = !command.includes('/');
  const candidates = [
    resolve(local, command),
    resolve(root, command),
    ...(isBareName ? onPath(command, searchPath) : []),
  ];
  const program = candidates.find((path) => isFile(path, constants.X_OK));
  if (program) return program;
  const unusable = candidates.find((path) => isFile(path, constants.F_OK));
  if (unusable) throw new StartFailure('driver', `binary "${command}" cannot be run: ${unusable} is not executable`);
  const where = isAbsolute(command) ? '' : ` in the task's folder${isBareName ? ' or on its PATH' : ''}`;
  throw new StartFailure('driver', `binary "${command}" could not be found${where}`);
}
