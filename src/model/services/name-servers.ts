// Which tasks are given the DNS relay as their name server.

import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import type { Task, TaskGroup } from '../../jobspec/types.ts';
import { consulNameIn } from '../jobs/task-texts.ts';
import { namespaceModeOf } from './network.ts';

/** The engine's network that the relay is always on. The host reaches it there too. */
export const DEFAULT_NETWORK = 'bridge';
/** Docker's default. Sites run a name server there, and jobs name it. */
export const USUAL_GATEWAY = '172.17.0.1';

const CONTAINER_DRIVERS = ['docker', 'podman'];

export const isSandboxed = ({ Driver }: Task): boolean => ['exec', 'java'].includes(Driver);

/**
 * The engine's network on which a task would ask the relay. Undefined if it has no `/etc/resolv.conf` that is ours to
 * choose, or no network. `resolve` fills in the `${...}` of its `network_mode`.
 */
export function networkAskingRelay(task: Task, group: TaskGroup, resolve = (text: string) => text): string | undefined {
  const groupMode = namespaceModeOf(group);
  const isContainer = CONTAINER_DRIVERS.includes(task.Driver) && !serviceProxiedBy(task, group);
  const ownMode = isContainer ? resolve(String(task.Config?.network_mode ?? '')) : '';
  if (['host', 'default'].includes(ownMode)) return DEFAULT_NETWORK;
  if (ownMode) return /^(none$|container:|task:|ns:)/.test(ownMode) ? undefined : ownMode;
  if (task.Driver === 'raw_exec' || groupMode === 'none') return undefined;
  if (isContainer || groupMode === 'bridge') return DEFAULT_NETWORK;
  // A process on the host's network has no other need of an engine, so it is not made to depend on one for nothing.
  return isSandboxed(task) && consulNameIn(task) ? DEFAULT_NETWORK : undefined;
}

/** As they are written. A container's own come before its group's. */
export function ownServersOf({ Config }: Task, { Networks }: TaskGroup): readonly string[] {
  const ofTask = [Config?.dns_servers ?? []].flat().map(String);
  return ofTask.length > 0 ? ofTask : (Networks?.[0]?.DNS?.Servers ?? []);
}
