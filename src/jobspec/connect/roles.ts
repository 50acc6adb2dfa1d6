import type { Connect, Service, Task, TaskGroup } from '../types.ts';

export type ConnectRole = 'proxy' | 'native' | 'ingress' | 'terminating' | 'mesh';

/** The part that a service plays in the mesh, if its `connect` block says. */
export function roleOf(connect: Connect | null): ConnectRole | undefined {
  if (connect?.SidecarService) return 'proxy';
  if (connect?.Native) return 'native';
  if (!connect?.Gateway) return undefined;
  return connect.Gateway.Ingress ? 'ingress' : connect.Gateway.Terminating ? 'terminating' : 'mesh';
}

/** The `Kind` of the task that plays that part, such as `connect-proxy:web`. */
export const taskKindFor = ({ Name, Connect }: Service): string => `connect-${roleOf(Connect)}:${Name}`;

/** What the proxy's task and its port are called, such as `connect-proxy-web`. */
export const proxyNameFor = ({ Name, Connect }: Service): string => `connect-${roleOf(Connect)}-${Name}`;

export const isProxyOf = (service: Service, task: Task): boolean =>
  roleOf(service.Connect) !== 'native' && task.Kind === taskKindFor(service);

/** The service whose sidecar or gateway the task is, if it is one. */
export const serviceProxiedBy = (task: Task, { Services }: TaskGroup): Service | undefined =>
  task.Kind ? Services?.find((service) => isProxyOf(service, task)) : undefined;
