// The specification's calls on a node, in its order. Whoever uses these must have the volume's turn.

import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { CsiError, type Grant } from '../../model/volumes/csi-calls.ts';
import { mountHolding, mountsBeneath } from '../../system/mount-table.ts';
import { fileNameOf } from '../folders.ts';
import type { Holding, Holdings } from './holdings.ts';
import type { LivePlugin } from './plugin-registry.ts';

export interface MountSite {
  readonly plugin: LivePlugin;
  readonly holdings: Holdings;
  /** Only the agent's end cuts a call short. The plugin would work on, and the next call would overlap it. */
  readonly released: AbortSignal;
}

export function holdingFor(allocationId: string, grant: Grant, plugin: LivePlugin, allocationsFolder: string): Holding {
  const { VolumeID, PluginID, ExternalID, Usage, ReadOnly } = grant;
  // A volume's id may come to stand for other storage while the old is still staged.
  const storage = createHash('sha256').update(ExternalID).digest('hex').slice(0, 32);
  const usage = [ReadOnly ? 'ro' : 'rw', Usage.AttachmentMode, Usage.AccessMode].join('-');
  return {
    allocationId,
    volumeId: VolumeID,
    pluginId: PluginID,
    externalId: ExternalID,
    folder: relative(allocationsFolder, plugin.staging.hostPath),
    stagingPath: join('staging', `${storage}-${usage}`),
    targetPath: join('per-alloc', fileNameOf(allocationId), fileNameOf(VolumeID), 'mount'),
    isDevice: Usage.AttachmentMode === 'block-device',
    step: 'staging',
  };
}

/** Whether a task would find the volume. A reboot, or anybody's `umount`, takes it away behind the records. */
export const isInPlace = (holdings: Holdings, holding: Holding): boolean =>
  holding.step === 'published' && isOccupied(holdings.onHost(holding));

const isMountPoint = (path: string): boolean => Boolean(mountHolding(path)?.isTheFolder);
const hasMounts = (path: string): boolean => isMountPoint(path) || mountsBeneath(path).length > 0;

/** A plugin may make a device's node, in place of mounting one. */
const isOccupied = (path: string): boolean =>
  isMountPoint(path) || Boolean(lstatSync(path, { throwIfNoEntry: false })?.isBlockDevice());

/** We make the staging folder and the target's parent. The target itself is the plugin's to make. */
export async function stageAndPublish(site: MountSite, holding: Holding, grant: Grant): Promise<void> {
  const { plugin, holdings, released } = site;
  const StagingPath = join(plugin.staging.pluginPath, holding.stagingPath);
  const TargetPath = join(plugin.staging.pluginPath, holding.targetPath);
  if (!sharersOf(holdings, holding).some((other) => isInPlace(holdings, other))) {
    holdings.put(holding);
    mkdirSync(holdings.onHost(holding, holding.stagingPath), { recursive: true });
    await plugin.connection.node.stage({ ...grant, StagingPath }, released);
  }
  released.throwIfAborted();
  holdings.put({ ...holding, step: 'publishing' });
  mkdirSync(dirname(holdings.onHost(holding)), { recursive: true });
  await plugin.connection.node.publish({ ...grant, StagingPath, TargetPath }, released);
  await assertArrived(holdings, holding);
  holdings.put({ ...holding, step: 'published', wasPublished: true });
}

export async function unpublishAndUnstage({ plugin, holdings, released }: MountSite, holding: Holding): Promise<void> {
  const { externalId: ExternalID, stagingPath, targetPath } = holding;
  const undo = async (path: string, call: (pluginPath: string) => Promise<void>): Promise<void> => {
    const hostPath = holdings.onHost(holding, path);
    await call(join(plugin.staging.pluginPath, path)).catch((error) => {
      if (!meansNothingToUndo(error, holding) || hasMounts(hostPath)) throw error;
    });
    if (hasMounts(hostPath)) throw new Error(`the plugin says that it has unmounted ${hostPath}, but has not`);
    removeIfEmpty(hostPath, holdings.onHost(holding, '.'));
  };
  if (holding.step !== 'staging') {
    holdings.put({ ...holding, step: 'publishing' });
    await undo(targetPath, (TargetPath) => plugin.connection.node.unpublish({ ExternalID, TargetPath }, released));
    holdings.put({ ...holding, step: 'staging' });
  }
  if (sharersOf(holdings, holding).length === 0) {
    await undo(stagingPath, (StagingPath) => plugin.connection.node.unstage({ ExternalID, StagingPath }, released));
  }
  holdings.delete(holding);
}

/** The others that count on the same staging. */
const sharersOf = (holdings: Holdings, { folder, stagingPath, targetPath }: Holding): Holding[] =>
  holdings.all.filter(
    (other) => other.folder === folder && other.stagingPath === stagingPath && other.targetPath !== targetPath,
  );

/** A request that the plugin refused, it may refuse to undo on the same grounds, and would for ever. */
const meansNothingToUndo = (error: unknown, { wasPublished }: Holding): boolean =>
  error instanceof CsiError && (error.code === 'NOT_FOUND' || (!error.mayPass && !wasPublished));

/** A task would take an empty folder for its data, and what it wrote there would be lost. */
async function assertArrived(holdings: Holdings, holding: Holding): Promise<void> {
  const [target, staging] = [holdings.onHost(holding), holdings.onHost(holding, holding.stagingPath)];
  if (!isOccupied(target)) {
    throw new Error(
      `the plugin says that it has published it, but nothing is mounted at ${target}. ` +
        'A plugin must be privileged, and its engine must see the same mounts as the agent',
    );
  }
  const [found, ours] = await Promise.all([stat(target), stat(staging)]);
  if (found.dev === ours.dev && found.ino === ours.ino && !isMountPoint(staging)) {
    throw new Error(`the plugin has published ${staging}, where it has staged nothing`);
  }
  if (found.isDirectory() === holding.isDevice) {
    throw new Error(`the plugin has published no ${holding.isDevice ? 'block device' : 'file system'} at ${target}`);
  }
}

/** Never recursive: whatever a plugin has left there may be somebody's data. */
function removeIfEmpty(path: string, top: string): void {
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) rmdirSync(path);
    else if (found?.size === 0) unlinkSync(path);
    for (let parent = dirname(path); parent !== top; parent = dirname(parent)) rmdirSync(parent);
  } catch {
    // It holds something.
  }
}
