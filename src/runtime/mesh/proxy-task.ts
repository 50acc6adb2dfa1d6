import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import type { Task, TaskGroup } from '../../jobspec/types.ts';

/** Nodes do not advertise it, so no job can ask for it by name. */
export const PROXY_DRIVER = 'built-in proxy';

/** A task as a node runs it. A sidecar's or a gateway's loses all that tells how to start Envoy. */
export const asRun = (task: Task, group: TaskGroup): Task =>
  serviceProxiedBy(task, group) ? { ...task, Driver: PROXY_DRIVER, Config: null, User: '' } : task;
