import { sumBy } from '../../base/collections.ts';
import type { Api } from '../../client/api/api.ts';
import type { Namespace } from '../../model/access/namespace.ts';
import { type AllocatedResources, type Capacity, capacityHeldBy } from '../../model/allocations/allocated-resources.ts';
import { hasEnded } from '../../model/allocations/allocation.ts';
import { isAbsent } from '../../model/nodes/node.ts';
import { DEFAULT_NAMESPACE } from '../../model/record.ts';
import type { WatchedAllocation, WatchedNode } from './model.ts';

export type Amounts = Pick<Capacity, 'cpuMhz' | 'memoryMb'>;

export const NOTHING: Amounts = { cpuMhz: 0, memoryMb: 0 };

const held = new WeakMap<AllocatedResources, Capacity>();

/** Worked out once for each record, since every change of the cluster adds them all up again. */
export function reservedBy({ AllocatedResources: resources }: Pick<WatchedAllocation, 'AllocatedResources'>): Capacity {
  if (!resources) return { ...NOTHING, diskMb: 0 };
  let amounts = held.get(resources);
  if (!amounts) {
    amounts = capacityHeldBy(resources);
    held.set(resources, amounts);
  }
  return amounts;
}

export const total = (parts: readonly Amounts[]): Amounts => ({
  cpuMhz: sumBy(parts, ({ cpuMhz }) => cpuMhz),
  memoryMb: sumBy(parts, ({ memoryMb }) => memoryMb),
});

export const allocatedTo = (allocations: readonly WatchedAllocation[]): Amounts =>
  total(allocations.map((allocation) => (hasEnded(allocation) ? NOTHING : reservedBy(allocation))));

export const offeredBy = (nodes: readonly WatchedNode[]): Amounts =>
  total(nodes.map((node) => (!isAbsent(node) && node.capacity) || NOTHING));

/** The model follows one namespace, but the nodes are shared with the others, as far as the token may see them. */
export async function allocationsElsewhere(api: Api, signal: AbortSignal): Promise<WatchedAllocation[]> {
  const here = api.scope.namespace || DEFAULT_NAMESPACE;
  if (api.spansNamespaces || !(await hasNamespacesBesides(here, api, signal))) return [];
  const filter = `Namespace != ${JSON.stringify(here)} and (ClientStatus == "running" or ClientStatus == "pending")`;
  const query = { namespace: '*', resources: true, task_states: false, filter };
  return api.get('/v1/allocations', query, signal);
}

export const allocatedElsewhere = async (api: Api, signal: AbortSignal): Promise<Amounts> =>
  allocatedTo(await allocationsElsewhere(api, signal));

async function hasNamespacesBesides(name: string, api: Api, signal: AbortSignal): Promise<boolean> {
  const all = await api.get<Namespace[] | null>('/v1/namespaces', {}, signal);
  return all?.some(({ Name }) => Name !== name) ?? false;
}
