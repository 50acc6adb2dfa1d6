import { systemCodeOf, UserError } from '../base/errors.ts';
import type { Home } from '../model/cluster/home.ts';

export const comesOfFullDisk = (error: unknown): boolean =>
  ['ENOSPC', 'SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE'].includes(systemCodeOf(error) ?? '') ||
  (error instanceof Error && comesOfFullDisk(error.cause));

/** Whichever write of a start met a full disk, the remedy is the same. Any other error is given back as it is. */
export function namingFullDisk(error: unknown, { folder }: Pick<Home, 'folder'>): unknown {
  if (!comesOfFullDisk(error)) return error;
  return new UserError('The agent cannot start: the disk is full.', {
    code: 'unavailable',
    why: `It has to write to ${folder}. Tasks that were running still are.`,
    next: 'Make room on that disk, and try again.',
    cause: error,
  });
}
