// The file system that a sandboxed task sees.

import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { sortBy } from '../../../base/collections.ts';
import { isWithin } from '../../../system/paths.ts';
import { ifPresent, namesIn } from '../../files.ts';
import type { TaskFolders } from '../../folders.ts';
import { StartFailure } from '../../task/start-failure.ts';
import type { Launch, Mount } from '../driver.ts';

export type Binding = Omit<Mount, 'propagation'>;

/** Later bindings lie over earlier ones. */
export type View = readonly Binding[];

export const FOLDERS_IN_SANDBOX: Omit<TaskFolders, 'root'> = { shared: '/alloc', local: '/local', secrets: '/secrets' };

/** What Nomad puts in a task's chroot, but for the resolver's files, which are found by following the link. */
const SYSTEM_FOLDERS = ['/bin', '/etc', '/lib', '/lib32', '/lib64', '/sbin', '/usr'];

const writable = (hostPath: string, taskPath: string): Binding => ({ hostPath, taskPath, isReadOnly: false });
const readOnly = (hostPath: string, taskPath = hostPath): Binding => ({ hostPath, taskPath, isReadOnly: true });
export const isOfSystem = (path: string): boolean => SYSTEM_FOLDERS.some((folder) => isWithin(path, folder));

export const systemView = (): View => [...SYSTEM_FOLDERS, '/sys'].filter(existsSync).map((folder) => readOnly(folder));

/** The task's folder is its root, as in Nomad. `tools` are further folders of the host that its driver needs. */
export function viewOf({ folders, mounts, network, resolvers }: Launch, tools: readonly string[]): View {
  const twoWay = mounts.find(({ propagation }) => propagation === 'bidirectional');
  if (twoWay) {
    const why = 'a sandbox cannot pass its mounts on to the host';
    throw new StartFailure('validation', `cannot use propagation_mode "bidirectional" for ${twoWay.taskPath}: ${why}`);
  }
  return [
    writable(folders.root, '/'),
    ...systemView(),
    ...tools.filter((folder) => !isOfSystem(folder)).map((folder) => readOnly(folder)),
    writable(folders.shared, FOLDERS_IN_SANDBOX.shared),
    // These are in view already. As mount points they cannot be swapped for links that the agent would follow.
    writable(join(folders.shared, 'logs'), join(FOLDERS_IN_SANDBOX.shared, 'logs')),
    writable(folders.local, FOLDERS_IN_SANDBOX.local),
    writable(folders.secrets, FOLDERS_IN_SANDBOX.secrets),
    writable(join(folders.root, 'tmp'), '/tmp'),
    ...networkFile('/etc/hosts', network?.hostsFile),
    ...networkFile('/etc/resolv.conf', resolvers?.file ?? network?.resolverFile),
    ...sortBy(
      mounts.map((mount) => ({ ...mount, taskPath: resolve('/', mount.taskPath) })),
      ({ taskPath }) => taskPath.length,
    ),
  ];
}

/** The host's file may be a link to somewhere that the task does not see. */
function networkFile(path: string, ofGroup: string | undefined): Binding[] {
  const target = ifPresent(() => realpathSync(path));
  if (ofGroup) return [readOnly(ofGroup, target ?? path)];
  return target && !isOfSystem(target) ? [readOnly(target)] : [];
}

const bindingOver = (view: View, path: string): Binding | undefined =>
  view.findLast(({ taskPath }) => isWithin(path, taskPath));

export function hostPathOf(view: View, path: string): string {
  const { hostPath = '/', taskPath = '/' } = bindingOver(view, path) ?? {};
  return join(hostPath, relative(taskPath, path));
}

/** Mount points are made with the agent's rights, so none may lie beyond a link that an earlier run has left. */
export function assertNoLinksOnTheWay(view: View): void {
  for (const [index, { taskPath }] of [...view, readOnly('/proc'), readOnly('/dev')].entries()) {
    const beneath = view.slice(0, index);
    for (let path = taskPath; path !== '/' && !bindingOver(beneath, path)?.isReadOnly; path = dirname(path)) {
      if (!ifPresent(() => lstatSync(hostPathOf(beneath, path)))?.isSymbolicLink()) continue;
      throw new StartFailure('driver', `cannot mount ${taskPath}: ${path} is a link in the task's own files`);
    }
  }
}

/** Those of the system's folders that the task has files of its own for. */
export const hiddenIn = ({ root }: TaskFolders): string[] =>
  SYSTEM_FOLDERS.filter((folder) => existsSync(folder) && namesIn(join(root, folder)).length > 0);

/** Options for bubblewrap. `stateFolder` is covered over if it is among the system's files. */
export function mountOptions(view: View, stateFolder: string): string[] {
  const isBase = ({ hostPath, taskPath }: Binding): boolean =>
    taskPath === '/' || (hostPath === taskPath && SYSTEM_FOLDERS.includes(taskPath));
  const others = view.filter((each) => !isBase(each) && !isDeviceInDev(each));
  const crowded = new Set(others.flatMap(({ taskPath }) => folderWithNoRoomFor(taskPath) ?? []));
  const isExposed = isOfSystem(stateFolder) && !SYSTEM_FOLDERS.includes(stateFolder);
  return [
    ...view.filter(isBase).flatMap(binding),
    ...sortBy(crowded, (folder) => folder.length).flatMap(rebuilding),
    ...(isExposed ? ['--tmpfs', stateFolder] : []),
    // Left to itself, bubblewrap makes the folders above a mount point for root alone.
    ...others.flatMap((each) => ['--dir', dirname(each.taskPath), ...binding(each)]),
    ...[...crowded, ...(isExposed ? [stateFolder] : [])].flatMap((folder) => ['--remount-ro', folder]),
  ];
}

/** The sandbox's own /dev covers what was put there, so these follow it. */
export const deviceOptions = (view: View): string[] =>
  view.filter(isDeviceInDev).flatMap((each) => ['--dir', dirname(each.taskPath), ...binding(each)]);

const isDeviceInDev = ({ isDevice, taskPath }: Binding): boolean => Boolean(isDevice) && isWithin(taskPath, '/dev');

/** A read-only mount does not protect a device. Its plugin does that. */
const binding = ({ hostPath, taskPath, isReadOnly, isDevice }: Binding): string[] => [
  isDevice ? '--dev-bind' : isReadOnly ? '--ro-bind' : '--bind',
  hostPath,
  taskPath,
];

/** The read-only folder of the host in which a mount point for this path would have to be made, if any. */
function folderWithNoRoomFor(path: string): string | undefined {
  let present = path;
  while (!existsSync(present)) present = dirname(present);
  return present !== path && isOfSystem(present) ? present : undefined;
}

/** Puts an empty folder in its place, with each of its entries mounted there. */
const rebuilding = (folder: string): string[] => [
  ...['--tmpfs', folder],
  ...readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : binding(readOnly(path));
  }),
];
