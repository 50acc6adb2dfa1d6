import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import type { Task, TaskGroup } from '../../jobspec/types.ts';

/** Nodes do not advertise it, so no job can ask for it by name. */
export const PROXY_DRIVER = 'built-in proxy';

/** A task as a node runs it. A sidecar's or a gateway's loses all that tells how to start Envoy. */
export function asRun(task: Task, group: TaskGroup): Task {
  if (!serviceProxiedBy(task, group)) return task;
  const ShutdownDelay = stopsLast(task, group) ? 0 : task.ShutdownDelay;
  return { ...task, Driver: PROXY_DRIVER, Config: null, User: '', ShutdownDelay };
}

/** Its delay would then serve no task, and only keep the allocation's replacement waiting. */
const stopsLast = (proxy: Task, group: TaskGroup): boolean =>
  Boolean(proxy.Lifecycle?.Sidecar) &&
  group.Tasks.every((other) => !other.Lifecycle?.Sidecar || serviceProxiedBy(other, group));
