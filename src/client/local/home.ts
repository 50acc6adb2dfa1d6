import { lstatSync, mkdirSync, realpathSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors.ts';
import { MARKER_VARIABLE } from '../../model/allocations/task-marker.ts';
import { type Home, homeAt } from '../../model/cluster/home.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';

const userId = (): number => process.getuid?.() ?? 0;

/** The home in `folder`, which need not exist yet. By default: NOMADISH_HOME, or the platform's folder for state. */
export const currentHome = (folder: string = process.env.NOMADISH_HOME || defaultFolder()): Home =>
  homeAt(withoutLinks(resolve(folder)), userId());

export const isOrdinary = (home: Home): boolean => home.folder === currentHome(defaultFolder()).folder;

function defaultFolder(): string {
  // A task may share the owner's HOME, and would then act as the owner without meaning to.
  if (process.env[MARKER_VARIABLE]) {
    throw new UserError("A task does not use the owner's way into the cluster.", {
      code: 'forbidden',
      next: `To act as the task, give it identity { env = true } and env { NOMAD_ADDR = "\${NOMAD_UNIX_ADDR}" }.`,
    });
  }
  const { stateFolderInHome } = thisPlatform();
  if (stateFolderInHome) return join(homedir(), stateFolderInHome, 'nomadish');
  // Root's tasks may run as other users, who cannot pass through /root.
  const usual = userId() === 0 && homedir() === '/root' ? '/var/lib' : join(homedir(), '.local/state');
  return join(process.env.XDG_STATE_HOME || usual, 'nomadish');
}

function withoutLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === dirname(path) ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}

/** Makes the folders that are missing. */
export function prepareHome(home: Home): void {
  try {
    mkdirSync(dirname(home.folder), { recursive: true });
    mkdirSync(home.allocationsFolder, { recursive: true, mode: 0o711 });
    for (const folder of [home.privateFolder, dirname(home.socket)])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw unusableHome(home, cause);
  }
  assertPrivate(home);
}

export const unusableHome = (home: Home, cause: unknown): UserError =>
  new UserError(`Cannot keep the cluster's state in ${home.folder}.`, {
    code: 'failed',
    why: messageOf(cause),
    next: 'Set NOMADISH_HOME to a folder that you can write to.',
    cause,
  });

/** The socket needs no token, so whoever can reach it, or stand in for it, is taken to be the owner. */
export function assertPrivate(home: Home): void {
  for (const folder of new Set([home.privateFolder, dirname(home.socket)])) {
    const found = statIfThere(folder);
    if (!found || (found.isDirectory() && found.uid === userId() && (found.mode & 0o077) === 0)) continue;
    throw new UserError(`${folder} must be a folder that is yours alone.`, {
      code: 'forbidden',
      why: `It belongs to user ${found.uid} and has mode ${(found.mode & 0o777).toString(8)}.`,
      next: 'Give it mode 700 if it is yours, or set NOMADISH_HOME to another folder.',
    });
  }
}

function statIfThere(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}
