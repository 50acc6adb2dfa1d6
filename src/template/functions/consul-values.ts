// The catalog's records, with the fields that consul-template gives them and in its order.

import { compareText } from '../bytes.ts';
import type { CatalogCheck, CatalogEntry, CatalogNode, CatalogService } from '../consul-source.ts';
import { Dict, dictOfStrings, Struct } from '../value.ts';

const textsValue = (texts: Readonly<Record<string, string>>): Dict => dictOfStrings(Object.entries(texts));

export const statusOf = ({ Checks }: CatalogEntry): string =>
  ['critical', 'warning'].find((status) => Checks.some(({ Status }) => Status === status)) ?? 'passing';

export const nodeValue = ({ ID, Node, Address, Datacenter, TaggedAddresses, Meta }: CatalogNode): Struct =>
  new Struct('*Node', {
    ID,
    Node,
    Address,
    Datacenter,
    TaggedAddresses: textsValue(TaggedAddresses),
    Meta: textsValue(Meta),
  });

const addressValue = (Address: string, port: number): Struct =>
  new Struct('ServiceAddress', { Address, Port: BigInt(port) });

const addressesValue = ({ TaggedAddresses }: CatalogService): Dict =>
  new Dict(
    Object.entries(TaggedAddresses).map(([tag, { Address, Port }]) => [tag, addressValue(Address, Port)]),
    { zero: addressValue('', 0) },
  );

const checkValue = (check: CatalogCheck): Struct => new Struct('*HealthCheck', { ...check });

export function instanceValue(entry: CatalogEntry): Struct {
  const { Node: node, Service: service, Checks } = entry;
  const { Passing, Warning } = service.Weights;
  return new Struct('*HealthService', {
    Node: node.Node,
    NodeID: node.ID,
    NodeAddress: node.Address,
    NodeTaggedAddresses: textsValue(node.TaggedAddresses),
    NodeMeta: textsValue(node.Meta),
    ServiceMeta: textsValue(service.Meta),
    Address: service.Address || node.Address,
    ServiceTaggedAddresses: addressesValue(service),
    ID: service.ID,
    Name: service.Service,
    Tags: service.Tags.toSorted(compareText),
    Checks: Checks.map(checkValue),
    Status: statusOf(entry),
    Port: BigInt(service.Port),
    Weights: new Struct('AgentWeights', { Passing: BigInt(Passing), Warning: BigInt(Warning) }),
  });
}

export const nodeServiceValue = ({ ID, Service, Tags, Meta, Port, Address }: CatalogService): Struct =>
  new Struct('*CatalogNodeService', {
    ID,
    Service,
    Tags: Tags.toSorted(compareText),
    Meta: textsValue(Meta),
    Port: BigInt(Port),
    Address,
    EnableTagOverride: false,
  });
