// The catalog as Consul would have it: the `consul` provider's services, of every namespace.

import { sortBy } from '../../base/collections.ts';
import { isUnknown } from '../../model/allocations/allocation.ts';
import { isAbsent, type Node } from '../../model/nodes/node.ts';
import type { ConsulInstance } from '../../model/services/consul.ts';
import { checksFor, leadsTo, type ServiceRegistration } from '../../model/services/service.ts';
import type { State } from '../../state/tables.ts';

/** Consul ignores case. */
export const isCalled = ({ ServiceName }: ServiceRegistration, name: string): boolean =>
  ServiceName.toLowerCase() === name.toLowerCase();

/** Those of one name, or all, whatever their health. */
export const consulInstances = (state: State, name?: string): ConsulInstance[] =>
  joined(
    state,
    state.services.find().filter((service) => name === undefined || isCalled(service, name)),
  );

/** The sidecars, native instances and terminating gateways through which the mesh reaches a service. */
export const meshEntrances = (state: State, name: string): ConsulInstance[] =>
  joined(
    state,
    state.services.find().filter((service) => leadsTo(service, name)),
  );

export const consulNodes = (state: State): Node[] =>
  sortBy(
    state.nodes.find().filter((node) => !isAbsent(node)),
    ({ Name }) => Name,
  );

function joined(state: State, services: readonly ServiceRegistration[]): ConsulInstance[] {
  const instances = services.flatMap((service) => {
    const node = service.Provider === 'consul' ? state.nodes.get(service.NodeID) : undefined;
    if (!node) return [];
    const allocation = state.allocations.get(service.AllocID);
    const checks = checksFor(service, allocation?.Checks);
    return { service, node, checks, isUnknown: allocation !== undefined && isUnknown(allocation) };
  });
  return sortBy(instances, ({ node, service }) => `${node.Name} ${service.ID}`);
}
