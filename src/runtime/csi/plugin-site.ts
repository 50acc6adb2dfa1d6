// What a plugin's task and the agent have in common: a socket, and for a node plugin the folder that it mounts in.

import { accessSync, constants, existsSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Nanos, SECOND } from '../../base/time.ts';
import type { PluginBlock } from '../../model/volumes/csi-plugin.ts';
import { thisPlatform } from '../../system/platform/this-platform.ts';
import type { Mount } from '../drivers/driver.ts';
import { makeFolder } from '../folders.ts';
import { OPEN_TO_TASKS } from '../hooks/folders.ts';
import type { Supplies, TaskContext } from '../hooks/hook.ts';
import { shortPathTo } from '../identity/short-paths.ts';
import { runBeside } from '../task/run-beside.ts';
import { StartFailure } from '../task/start-failure.ts';
import type { StagingFolder } from './plugin-registry.ts';
import { makeStagingFolder, shareMountsIn, stagingFolderOf } from './staging-folders.ts';

const SOCKET_NAME = 'csi.sock';
const LONGEST_CHMOD: Nanos = 5 * SECOND;

type Site = Pick<TaskContext, 'task' | 'taskFolders' | 'machine' | 'node'>;

/** It sees the host's paths and mounts, and none can be mounted for it. */
const isOnHost = ({ task }: Site): boolean => task.Driver === 'raw_exec';

const socketFolder = ({ taskFolders }: Site): string => join(taskFolders.root, 'csi');

/** Each task has its own, so an old and a new allocation of a plugin never take each other's. */
export const socketOnHost = (site: Site): string => join(socketFolder(site), SOCKET_NAME);

const socketInTask = (site: Site, { MountDir }: PluginBlock): string =>
  isOnHost(site) ? shortPathTo(socketFolder(site), SOCKET_NAME).path : resolve('/', MountDir, SOCKET_NAME);

export function stagingOf(site: Site, { ID, StagePublishBaseDir }: PluginBlock): StagingFolder {
  const hostPath = stagingFolderOf(site.machine.allocationsFolder, site.node.ID, ID);
  return { hostPath, pluginPath: isOnHost(site) ? hostPath : resolve('/', StagePublishBaseDir) };
}

export async function prepareSite(site: Site, block: PluginBlock): Promise<void> {
  if (!thisPlatform().isLinux && !(isOnHost(site) && block.Type === 'controller')) {
    const why = "sockets and mounts do not reach out of an engine's virtual machine";
    throw new StartFailure('validation', `csi_plugin needs Linux, unless it is a controller under raw_exec: ${why}`);
  }
  makeFolder(socketFolder(site), OPEN_TO_TASKS);
  // Many plugins will not listen where an earlier run has left its socket.
  rmSync(socketOnHost(site), { force: true });
  if (isOnHost(site)) shortPathTo(socketFolder(site), SOCKET_NAME).make();
  if (block.Type === 'controller') return;
  const { hostPath } = stagingOf(site, block);
  makeStagingFolder(hostPath);
  if (!isOnHost(site)) await shareMountsIn(hostPath);
}

export const leaveSite = (site: Site): void => shortPathTo(socketFolder(site), SOCKET_NAME).remove();

export function suppliesFor(site: Site, block: PluginBlock): Supplies {
  const environment = { CSI_ENDPOINT: `unix://${socketInTask(site, block)}` };
  if (isOnHost(site)) return { environment };
  const { hostPath, pluginPath } = stagingOf(site, block);
  const ofNodePlugin = [writable(hostPath, pluginPath, 'bidirectional'), writable('/dev', '/dev', 'private')];
  const socket = writable(socketFolder(site), block.MountDir, 'private');
  return { environment, mounts: [socket, ...(block.Type === 'controller' ? [] : ofNodePlugin)] };
}

const writable = (hostPath: string, taskPath: string, propagation: Mount['propagation']): Mount => ({
  hostPath,
  taskPath,
  isReadOnly: false,
  propagation,
});

/**
 * A container's root makes a socket that an agent without root may not open, and only the container can change that.
 * The allocation's folder keeps other users out.
 */
export async function ensureSocketOpens(context: TaskContext, block: PluginBlock, over: AbortSignal): Promise<void> {
  const [onHost, inTask] = [socketOnHost(context), socketInTask(context, block)];
  if (!existsSync(onHost)) throw new Error(`the plugin has not made its socket, ${inTask}`);
  if (mayWrite(onHost)) return;
  await runBeside(context, ['chmod', '666', inTask], LONGEST_CHMOD, over).catch(() => {});
  if (mayWrite(onHost)) return;
  throw new Error(`the agent may not open the plugin's socket, and chmod fails in the task. Run the agent as root`);
}

function mayWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
