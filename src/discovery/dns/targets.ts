// Where the catalog says that a name leads.

import { portsHeldBy } from '../../model/allocations/allocated-resources.ts';
import { groupOf } from '../../model/allocations/allocation.ts';
import type { Node } from '../../model/nodes/node.ts';
import { OWN_ADDRESS } from '../../model/nodes/site.ts';
import { type ConsulInstance, consulStatus } from '../../model/services/consul.ts';
import { withJob } from '../../server/allocations/allocations.ts';
import { consulInstances, consulNodes, meshEntrances } from '../../server/catalog/consul.ts';
import type { State } from '../../server/server.ts';
import type { Lookup } from './names.ts';

export interface Target {
  /** An IP address, or a host name. */
  readonly address: string;
  /** Only a service has one. */
  readonly endpoint?: { readonly port: number; readonly weight: number; readonly datacenter: string };
}

export interface Catalog {
  readonly state: State;
  /** Where a task on the node with this address finds Consul's routes, if they are served. */
  consulFrom(ip: string): { readonly host: string; readonly port: number } | undefined;
}

const INSTANCES_BY_KIND = { service: consulInstances, connect: meshEntrances, ingress: ingressesOf };

const addressOf = (node: Node): string => node.Attributes[OWN_ADDRESS] ?? '';

/** Critical instances are left out. */
export function targetsOf(catalog: Catalog, lookup: Lookup): Target[] {
  const { state } = catalog;
  if (lookup.kind === 'addr') return [{ address: lookup.address }];
  if (lookup.kind === 'node') {
    const named = consulNodes(state).filter(({ Name }) => Name.toLowerCase() === lookup.name);
    return named.map((node) => ({ address: addressOf(node) }));
  }
  const { kind, name, tag } = lookup;
  const instances = INSTANCES_BY_KIND[kind](state, name);
  if (instances.length === 0 && kind === 'service' && name === 'consul' && !tag) return consulItself(catalog);
  return instances
    .filter(({ service }) => consulStatus(service.Health) !== 'critical')
    .filter(({ service }) => tag === undefined || service.Tags.some((each) => each.toLowerCase() === tag))
    .map(targetOf);
}

function targetOf({ service: { Address, Port, Health, Weights }, node }: ConsulInstance): Target {
  const weight = (consulStatus(Health) === 'warning' ? Weights?.Warning : Weights?.Passing) ?? 1;
  return { address: Address || addressOf(node), endpoint: { port: Port, weight, datacenter: node.Datacenter } };
}

/** An instance for each listener that leads to the service, with that listener's port on the host. */
function ingressesOf(state: State, name: string): ConsulInstance[] {
  const gateways = consulInstances(state).filter(({ service }) => service.Connect?.Role === 'ingress');
  return gateways.flatMap((gateway) => {
    const { AllocID, ServiceName } = gateway.service;
    const allocation = state.allocations.get(AllocID);
    if (!allocation) return [];
    const all = (groupOf(withJob(state, allocation)).Services ?? []).filter(({ Connect }) => Connect?.Gateway?.Ingress);
    // A name with `${...}` in it is not the one that was registered.
    const written = all.find(({ Name }) => Name === ServiceName) ?? all[0];
    const ports = portsHeldBy(allocation.AllocatedResources);
    return (written?.Connect?.Gateway?.Ingress?.Listeners ?? [])
      .filter(({ Services }) => Services?.some(({ Name }) => [name, '*'].includes(Name.toLowerCase())))
      .map(({ Port }) => ports.find(({ To }) => To === Port)?.Value ?? Port)
      .map((Port) => ({ ...gateway, service: { ...gateway.service, Port } }));
  });
}

function consulItself({ state, consulFrom }: Catalog): Target[] {
  const [node] = consulNodes(state);
  const found = node && consulFrom(addressOf(node));
  return found ? [{ address: found.host, endpoint: { port: found.port, weight: 1, datacenter: node.Datacenter } }] : [];
}
