import { accessSync, chmodSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, resolve } from 'node:path';
import { isBeneath } from '../../../system/paths.ts';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../task/start-failure.ts';

function isFile(path: string, access: number): boolean {
  try {
    accessSync(path, access);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export const onPath = (name: string, searchPath: string): string[] =>
  searchPath
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => resolve(folder, name));

export const findOnPath = (name: string, searchPath: string): string | undefined =>
  onPath(name, searchPath).find((path) => isFile(path, constants.X_OK));

export const isOnPath = (name: string, searchPath: string): boolean => findOnPath(name, searchPath) !== undefined;

/** A place where a task's program may be. */
export interface Candidate {
  readonly taskPath: string;
  readonly hostPath: string;
}

/** Looks where Nomad does: in the task's `local/`, in its folder, and then on the PATH. */
export function findProgram(command: string, folders: TaskFolders, searchPath: string): string {
  const paths = [
    resolve(folders.local, command),
    resolve(folders.root, command),
    ...(command.includes('/') ? [] : onPath(command, searchPath)),
  ];
  const candidates = paths.map((path) => ({ taskPath: path, hostPath: path }));
  return firstProgram(command, candidates, folders, '');
}

/** The path that the task knows it by. `hint` ends the message if there is none. */
export function firstProgram(
  command: string,
  candidates: readonly Candidate[],
  folders: TaskFolders,
  hint: string,
): string {
  const present = candidates.filter(({ hostPath }) => isFile(hostPath, constants.F_OK));
  const program = present.find(({ hostPath }) => isFile(hostPath, constants.X_OK) || madeExecutable(hostPath, folders));
  if (program) return program.taskPath;
  const [unusable] = present;
  if (unusable) {
    throw new StartFailure('driver', `binary "${command}" cannot be run: ${unusable.taskPath} is not executable`);
  }
  const where = isAbsolute(command) ? '' : ` in the task's folder${command.includes('/') ? '' : ' or on its PATH'}`;
  throw new StartFailure('driver', `binary "${command}" could not be found${where}${hint}`);
}

/** A download or a template is not executable as it arrives. No file outside the allocation is touched. */
function madeExecutable(path: string, { root }: TaskFolders): boolean {
  const real = realpathSync(path);
  if (!isBeneath(real, realpathSync(dirname(root)))) return false;
  chmodSync(real, (statSync(real).mode & 0o777) | 0o111);
  return true;
}
