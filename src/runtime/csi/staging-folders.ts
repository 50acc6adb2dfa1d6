// Where node plugins mount volumes. It is in no allocation's folder, so it outlives them all and is never collected.

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UserError } from '../../base/errors.ts';
import { quoteWord } from '../../base/words.ts';
import { mountHolding, mountsBeneath } from '../../system/mount-table.ts';
import { fileNameOf, makeFolder } from '../folders.ts';
import type { Machine } from '../machine.ts';
import { StartFailure } from '../task/start-failure.ts';
import { isRoot } from '../task/user.ts';
import { oneAtATime } from '../waiting.ts';
import { volumesAt } from './holdings.ts';

const OWNER_ONLY = 0o700;
const MOUNT_COMMAND = { env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' }, timeout: 10_000 } as const;

/** Two allocations of a plugin may start together, and must not both mount its folder. */
const inTurn = oneAtATime();

const allStaging = (allocationsFolder: string): string => join(allocationsFolder, '.csi');

const stagingOfNode = (allocationsFolder: string, nodeId: string): string =>
  join(allStaging(allocationsFolder), fileNameOf(nodeId));

export const stagingFolderOf = (allocationsFolder: string, nodeId: string, pluginId: string): string =>
  join(stagingOfNode(allocationsFolder, nodeId), fileNameOf(pluginId));

export const makeStagingFolder = (folder: string): void => makeFolder(folder, OWNER_ONLY);

/** What a container mounts reaches the host only through a shared mount. Under systemd, every mount is one. */
export const shareMountsIn = (folder: string): Promise<void> =>
  inTurn(async () => {
    const holder = mountHolding(folder);
    if (!holder || holder.isShared) return;
    try {
      if (!isRoot()) throw new Error('only root can make it one');
      if (!holder.isTheFolder) {
        if (mountsBeneath(folder).length > 0) throw new Error('a new mount would hide the volumes in it');
        await run('mount', '--bind', folder, folder);
      }
      await run('mount', '--make-shared', folder);
    } catch (error) {
      const trouble = `a node plugin needs ${folder} to be on a shared mount, and ${messageOf(error)}`;
      throw new StartFailure('setup', `${trouble}. Run: sudo mount --make-shared ${quoteWord(holder.path)}`);
    }
  });

/**
 * For when no task of the node, or of any node, runs: detaches what no plugin has, and what `shareMountsIn` mounted.
 * The nodes' records stay, so the plugins are still told once they are back.
 */
export const unmountStaging = (allocationsFolder: string, nodeId?: string): Promise<void> =>
  inTurn(async () => {
    const folder = nodeId === undefined ? allStaging(allocationsFolder) : stagingOfNode(allocationsFolder, nodeId);
    const failures: unknown[] = [];
    // Lazily, since a file system whose server or plugin has gone would never answer.
    for (const path of mountsBeneath(folder)) await run('umount', '-l', path).catch((error) => failures.push(error));
    const left = mountsBeneath(folder);
    if (left.length === 0) return;
    throw new UserError(`Cannot unmount ${volumesAt(allocationsFolder, left).join(', ') || left[0]}.`, {
      code: 'failed',
      why: `Its storage plugin has not unmounted it, and ${messageOf(failures[0] ?? 'it came back')}. Its data is untouched.`,
      next: `Run: sudo umount ${left.map(quoteWord).join(' ')}`,
    });
  });

/** For a node that has lost its power, or was removed. That has happened whether or not this works. */
export const dropMountsOf = ({ allocationsFolder, log }: Machine, nodeId: string): Promise<void> =>
  unmountStaging(allocationsFolder, nodeId).catch((error) => log.warn(messageOf(error)));

async function run(program: string, ...args: readonly string[]): Promise<void> {
  await promisify(execFile)(program, args, MOUNT_COMMAND).catch((error) => {
    throw new Error(`${program} failed (${error.stderr?.trim().split('\n')[0] || messageOf(error)})`);
  });
}
