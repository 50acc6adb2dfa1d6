import { mapValues } from '../../base/collections.ts';
import type { LocalNode } from '../../model/nodes/local-node.ts';
import { fingerprintOf, type Node, type NodeFingerprint } from '../../model/nodes/node.ts';
import { OWN_ADDRESS } from '../../model/nodes/site.ts';
import type { StringMap } from '../../model/record.ts';

/** Of the same make as `model`, but for what was chosen. It has its own addresses, and none of the dynamic volumes. */
export function nodeLike(model: Node, chosen: LocalNode): NodeFingerprint {
  const { NodeResources: resources } = model;
  const address = madeUpAddress(chosen.Ordinal);
  const NodeNetworks = (resources.NodeNetworks ?? []).map((network, device) => ({
    ...network,
    MacAddress: '',
    Addresses: (network.Addresses ?? []).map((each) => ({
      ...each,
      Family: 'ipv4' as const,
      Address: device === 0 ? address : `${address}%${network.Device}`,
    })),
  }));
  const configured = Object.entries(model.HostVolumes ?? {}).filter(([, { ID }]) => !ID);
  return {
    ...fingerprintOf(model),
    ID: chosen.ID,
    Name: chosen.Name,
    Datacenter: chosen.Datacenter ?? model.Datacenter,
    NodeClass: chosen.NodeClass ?? model.NodeClass,
    NodePool: chosen.NodePool ?? model.NodePool,
    Meta: { ...chosen.Meta },
    Attributes: {
      ...withoutUnique(model.Attributes),
      'unique.hostname': chosen.Name,
      [OWN_ADDRESS]: address,
      ...chosen.Attributes,
    },
    HostVolumes: Object.fromEntries(configured),
    CSIControllerPlugins: null,
    CSINodePlugins: mapValues(model.CSINodePlugins ?? {}, (info) => ({
      ...info,
      AllocID: '',
      ...(info.NodeInfo && { NodeInfo: { ...info.NodeInfo, ID: chosen.Name } }),
    })),
    NodeResources: {
      ...resources,
      Cpu: { ...resources.Cpu, CpuShares: chosen.CPU ?? resources.Cpu.CpuShares },
      Memory: { MemoryMB: chosen.MemoryMB ?? resources.Memory.MemoryMB },
      Networks: resources.Networks.map((each) => (each.IP ? { ...each, IP: address, CIDR: `${address}/32` } : each)),
      NodeNetworks,
    },
  };
}

export const withoutUnique = (values: StringMap): StringMap =>
  Object.fromEntries(Object.entries(values).filter(([name]) => !name.startsWith('unique.')));

/** From 198.18.0.0/15, which is set aside for tests. */
const madeUpAddress = (ordinal: number): string =>
  `198.${18 + (ordinal >> 16)}.${(ordinal >> 8) & 255}.${ordinal & 255}`;
