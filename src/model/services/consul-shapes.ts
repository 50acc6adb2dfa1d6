// Consul's JSON. Fields that it leaves out when they are empty are always here, so that a filter can name them.

import { mapValues } from '../../base/collections.ts';
import type { ConnectRole } from '../../jobspec/connect/roles.ts';
import { isAbsent, type Node } from '../nodes/node.ts';
import type { Indexed, StringMap } from '../record.ts';
import { CONSUL_VERSION, type ConsulInstance, type ConsulStatus, consulStatus } from './consul.ts';
import type { ServiceRegistration } from './service.ts';

export interface NodeJson extends Indexed {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Datacenter: string;
  readonly TaggedAddresses: StringMap;
  readonly Meta: StringMap;
}

export interface ServiceJson extends Indexed {
  readonly Kind: string;
  readonly ID: string;
  readonly Service: string;
  readonly Tags: readonly string[];
  readonly Address: string;
  readonly TaggedAddresses: Readonly<Record<string, { readonly Address: string; readonly Port: number }>>;
  readonly Meta: StringMap;
  readonly Port: number;
  readonly Weights: { readonly Passing: number; readonly Warning: number };
  readonly EnableTagOverride: false;
  readonly Proxy: { readonly DestinationServiceName: string; readonly DestinationServiceID: string };
  readonly Connect: { readonly Native: boolean };
}

export interface CheckJson extends Indexed {
  readonly Node: string;
  readonly CheckID: string;
  readonly Name: string;
  readonly Status: ConsulStatus;
  readonly Notes: '';
  /** What a task answered to a probe is not for a caller without a token. */
  readonly Output: '';
  readonly ServiceID: string;
  readonly ServiceName: string;
  readonly ServiceTags: readonly string[];
}

const KINDS: Readonly<Record<ConnectRole, string>> = {
  proxy: 'connect-proxy',
  native: '',
  ingress: 'ingress-gateway',
  terminating: 'terminating-gateway',
  mesh: 'mesh-gateway',
};

const indexesOf = ({ CreateIndex, ModifyIndex }: Indexed): Indexed => ({ CreateIndex, ModifyIndex });

/** This and its datacenter are Nomad's, unless the node was supplied with others. */
const consulNameOf = ({ Attributes, Name }: Node): string => Attributes['unique.consul.name'] ?? Name;

export function nodeJson(node: Node): NodeJson {
  const Address = node.Attributes['unique.network.ip-address'] ?? '';
  return {
    ID: node.ID,
    Node: consulNameOf(node),
    Address,
    Datacenter: node.Attributes['consul.datacenter'] ?? node.Datacenter,
    TaggedAddresses: { lan: Address, wan: Address },
    Meta: { 'consul-version': CONSUL_VERSION },
    ...indexesOf(node),
  };
}

export function serviceJson(service: ServiceRegistration): ServiceJson {
  const { ID, ServiceName, Tags, Address, Port, Connect } = service;
  return {
    Kind: Connect ? KINDS[Connect.Role] : '',
    ID,
    Service: ServiceName,
    Tags,
    Address,
    TaggedAddresses: mapValues(service.TaggedAddresses ?? {}, (tagged) => withPort(tagged, Port)),
    Meta: { ...service.Meta, 'external-source': 'nomad' },
    Port,
    Weights: service.Weights ?? { Passing: 1, Warning: 1 },
    EnableTagOverride: false,
    Proxy: {
      DestinationServiceName: (Connect?.Role === 'proxy' && Connect.Destinations[0]) || '',
      DestinationServiceID: Connect?.DestinationID ?? '',
    },
    Connect: { Native: Connect?.Role === 'native' },
    ...indexesOf(service),
  };
}

/** A tagged address may bring a port of its own. */
function withPort(address: string, usual: number): ServiceJson['TaggedAddresses'][string] {
  const [, bracketed, plain, port] = /^(?:\[(.+)]|([^:]+)):(\d+)$/.exec(address) ?? [];
  return { Address: bracketed ?? plain ?? address, Port: port ? Number(port) : usual };
}

/** A row of /v1/catalog/service: the node's fields, and the service's under names that begin with `Service`. */
export function catalogRow({ node, service }: ConsulInstance): object {
  const { Meta: NodeMeta, ...ofNode } = nodeJson(node);
  const { Service: Name, CreateIndex, ModifyIndex, ...others } = serviceJson(service);
  const ofService = Object.entries({ Name, ...others }).map(([field, value]) => [`Service${field}`, value]);
  return { ...ofNode, NodeMeta, ...Object.fromEntries(ofService), CreateIndex, ModifyIndex };
}

/** The check by which Consul says that a node is alive. */
export const nodeCheck = (node: Node): CheckJson => ({
  Node: consulNameOf(node),
  CheckID: 'serfHealth',
  Name: 'Serf Health Status',
  Status: isAbsent(node) ? 'critical' : 'passing',
  Notes: '',
  Output: '',
  ServiceID: '',
  ServiceName: '',
  ServiceTags: [],
  ...indexesOf(node),
});

export const serviceChecks = ({ node, service, checks }: ConsulInstance): CheckJson[] =>
  checks.map(([id, { Name, Status, ServiceID }]) => ({
    ...nodeCheck(node),
    // A sidecar has the checks of the service that it fronts, and no two of a node may share an id.
    CheckID: `_nomad-check-${id}${ServiceID === service.ID ? '' : '-alias'}`,
    Name,
    Status: consulStatus(Status),
    ServiceID: service.ID,
    ServiceName: service.ServiceName,
    ServiceTags: service.Tags,
    ...indexesOf(service),
  }));

export interface HealthRow {
  readonly Node: NodeJson;
  readonly Service: ServiceJson;
  readonly Checks: readonly CheckJson[];
}

export const healthRow = (instance: ConsulInstance): HealthRow => ({
  Node: nodeJson(instance.node),
  Service: serviceJson(instance.service),
  Checks: [
    { ...nodeCheck(instance.node), ...(instance.isUnknown && { Status: 'critical' }) },
    ...serviceChecks(instance),
  ],
});
