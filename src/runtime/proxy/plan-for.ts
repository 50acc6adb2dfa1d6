import { MILLISECOND } from '../../base/time.ts';
import { serviceProxiedBy } from '../../jobspec/connect/roles.ts';
import type { Task } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../../model/allocations/allocation.ts';
import type { ConsulInstance } from '../../model/services/consul.ts';
import { interpolate, type Variables } from '../task/interpolate.ts';
import { StartFailure } from '../task/start-failure.ts';
import { gatewayListeners } from './gateway-plan.ts';
import { MeshCatalog } from './mesh-catalog.ts';
import { PLAN_FORMAT, type ProxyPlan } from './plan.ts';
import { sidecarListeners } from './sidecar-plan.ts';
import { portFinder } from './site.ts';

/** Of `kill_timeout`, so that the proxy has ended by itself before it would be killed. */
const DRAIN_SHARE = 0.8;

export interface ProxySetting {
  readonly allocation: Allocation;
  /** Its `Kind` names its service. */
  readonly task: Task;
  readonly variables: Variables;
  /** Where to listen if the job does not say: `0.0.0.0` in a network of the group's own, or else the node's address. */
  readonly bindAddress: string;
  /** Every instance of the `consul` provider, whatever its health. */
  readonly catalog: readonly ConsulInstance[];
}

/** Equal settings give equal JSON. Throws a `StartFailure` if the job names a port that the group lacks. */
export function planFor({ allocation, task, variables, bindAddress, catalog }: ProxySetting): ProxyPlan {
  const written = serviceProxiedBy(task, groupOf(allocation));
  if (!written) throw new StartFailure('validation', `The group has no service for a task of kind "${task.Kind}".`);
  const service = interpolated(written, variables);
  const site = { bindAddress, catalog: new MeshCatalog(catalog), portOf: portFinder(allocation) };
  const { SidecarService: sidecar, Gateway: gateway } = service.Connect ?? {};
  // Its port was named before placement, and so after the service as it was then.
  const label = sidecar?.Port || task.Kind.replace(':', '-');
  const listeners = gateway
    ? gatewayListeners(service, gateway, site)
    : sidecarListeners(service, site.portOf(label), site);
  return { format: PLAN_FORMAT, listeners, drainMs: (task.KillTimeout / MILLISECOND) * DRAIN_SHARE };
}

const interpolated = <Value>(value: Value, variables: Variables): Value =>
  JSON.parse(JSON.stringify(value), (_, each) => (typeof each === 'string' ? interpolate(each, variables) : each));
