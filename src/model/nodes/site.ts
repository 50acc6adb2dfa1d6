import { createHash } from 'node:crypto';
import { join } from 'node:path';
import type { CsiVolumeKey } from '../volumes/csi-volume.ts';
import type { NodeVolume } from '../volumes/host-volume.ts';
import type { NodeChoices } from './local-node.ts';
import type { HostNetwork, Node, NodeAddress, NodeFingerprint, NodeNetwork } from './node.ts';
import { suppliedAttributes } from './node-attributes.ts';

/** It is there already if a node has its `ID` or, without one, if a node was made from the very same choices. */
export interface NewNode extends NodeChoices {
  /** Other nodes may have it too, as in Nomad. */
  readonly Name: string;
}

/** What jobs expect of their site, and the local cluster can supply. What it has already is passed over. */
export interface SiteAdditions {
  readonly Regions?: readonly string[];
  readonly Namespaces?: readonly string[];
  readonly NodePools?: readonly string[];
  readonly Nodes?: readonly NewNode[];
  /** Every node gets each, at its own address. */
  readonly HostNetworks?: readonly string[];
  /** Every node gets a folder of its own for each. One that is `per_alloc` is named with its index, as `data[0]`. */
  readonly HostVolumes?: readonly string[];
  /** One folder each, which any node can mount. The namespace must exist, or be among the additions. */
  readonly CSIVolumes?: readonly CsiVolumeKey[];
}

/** What every local node has, later ones too. */
export interface NodeSupplies {
  readonly HostNetworks: readonly string[];
  readonly HostVolumes: readonly string[];
  readonly VolumesFolder: string;
}

/** What was measured. Each node claims all of it, unless its operator chose otherwise. */
export interface MachineSize {
  /** In MHz. */
  readonly CPU: number;
  readonly Cores: number;
  readonly MemoryMB: number;
  readonly DiskMB: number;
}

/** The local cluster, as far as `cluster fit` can add to it. */
export interface Site extends NodeSupplies {
  /** The agent's own comes first. */
  readonly Regions: readonly string[];
  readonly Namespaces: readonly string[];
  readonly NodePools: readonly string[];
  /** Stopped ones too. */
  readonly Nodes: readonly (NewNode & { readonly ID: string })[];
  readonly CSIVolumes: readonly CsiVolumeKey[];
  readonly Machine: MachineSize;
  /** The next node, if nothing were chosen for it. */
  readonly FreshNode: Node;
  /** Whether each node has an address to itself, and so its own static ports. */
  readonly HasAddressPerNode: boolean;
}

export const OWN_ADDRESS = 'unique.network.ip-address';

/** The loopback address of the node with this ordinal. */
export const loopbackOf = (ordinal: number): string =>
  `127.${(ordinal >> 16) & 255}.${(ordinal >> 8) & 255}.${ordinal & 255}`;

/**
 * A node as it would register, for the scheduler to try. `position` counts from 0 among the nodes that are being tried
 * together. Pass the result through `withSupplies` for networks and volumes that are yet to be added.
 */
export function wouldBeNode(site: Site, choices: NewNode & { readonly ID: string }, position: number): Node {
  const fresh = site.HasAddressPerNode ? atAddress(site.FreshNode, loopbackOf(2 ** 16 + position)) : site.FreshNode;
  const { ID, Name, NodeClass = '', CPU, MemoryMB } = choices;
  const Datacenter = choices.Datacenter || fresh.Datacenter;
  const { Cpu, Memory } = fresh.NodeResources;
  const named = { ...fresh.Attributes, 'consul.datacenter': Datacenter, 'unique.consul.name': Name };
  return {
    ...fresh,
    ID,
    Name,
    Datacenter,
    NodeClass,
    NodePool: choices.NodePool || fresh.NodePool,
    Meta: { ...fresh.Meta, ...choices.Meta },
    Attributes: { ...named, ...suppliedAttributes(choices.Attributes) },
    NodeResources: {
      ...fresh.NodeResources,
      Cpu: { ...Cpu, CpuShares: CPU ?? Cpu.CpuShares },
      Memory: { MemoryMB: MemoryMB ?? Memory.MemoryMB },
    },
  };
}

function atAddress(node: Node, Address: string): Node {
  const moved = (network: NodeNetwork): NodeNetwork => ({
    ...network,
    Addresses:
      network.Addresses?.map((each) => (each.Address === node.Attributes[OWN_ADDRESS] ? { ...each, Address } : each)) ??
      null,
  });
  const NodeNetworks = node.NodeResources.NodeNetworks?.map(moved) ?? null;
  return {
    ...node,
    Attributes: { ...node.Attributes, [OWN_ADDRESS]: Address },
    NodeResources: { ...node.NodeResources, NodeNetworks },
  };
}

/** A network or volume that the node has under the same name wins, so doing this twice changes nothing. */
export const withSupplies = <Known extends NodeFingerprint>(node: Known, supplies: NodeSupplies): Known =>
  withVolumes(withNetworks(node, supplies.HostNetworks), supplies);

function withNetworks<Known extends NodeFingerprint>(node: Known, names: readonly string[]): Known {
  const missing = names.filter((name) => name !== 'default' && !Object.hasOwn(node.HostNetworks ?? {}, name));
  const Address = node.Attributes[OWN_ADDRESS];
  if (missing.length === 0 || !Address) return node;
  const added = missing.map((Name): HostNetwork => ({ Name, CIDR: '', Interface: '', ReservedPorts: '' }));
  const Family = Address.includes(':') ? 'ipv6' : 'ipv4';
  const Device = node.NodeResources.Networks[0]?.Device ?? '';
  const networks = node.NodeResources.NodeNetworks ?? [];
  const own = networks.find((network) => network.Device === Device);
  const Addresses = [
    ...(own?.Addresses ?? []),
    ...missing.map((Alias): NodeAddress => ({ Address, Alias, Family, Gateway: '', ReservedPorts: '' })),
  ];
  const NodeNetworks = [
    { Mode: 'host', Device, MacAddress: '', Speed: 0, ...own, Addresses },
    ...networks.filter((network) => network !== own),
  ];
  return {
    ...node,
    HostNetworks: { ...node.HostNetworks, ...byName(added) },
    NodeResources: { ...node.NodeResources, NodeNetworks },
  };
}

function withVolumes<Known extends NodeFingerprint>(node: Known, { HostVolumes, VolumesFolder }: NodeSupplies): Known {
  const missing = HostVolumes.filter((name) => !Object.hasOwn(node.HostVolumes ?? {}, name));
  if (missing.length === 0) return node;
  const parent = join(VolumesFolder, 'host', node.ID);
  const added = missing.map(
    (Name): NodeVolume => ({ ID: '', Name, Path: `${parent}/${folderName(Name)}`, ReadOnly: false, Supplied: true }),
  );
  return { ...node, HostVolumes: { ...node.HostVolumes, ...byName(added) } };
}

export const csiFolderOf = (volumesFolder: string, key: CsiVolumeKey): string =>
  join(volumesFolder, 'csi', folderName(key.Namespace), folderName(key.ID));

const byName = <Named extends { readonly Name: string }>(all: readonly Named[]): Record<string, Named> =>
  Object.fromEntries(all.map((each) => [each.Name, each]));

/** A plain name is kept. Any other gets a digest, so that no two share a folder even where case is ignored. */
function folderName(name: string): string {
  if (/^[a-z0-9][a-z0-9_.-]{0,63}$/.test(name)) return name;
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 12);
  return `${name.replace(/[^\w-]+/g, '_').slice(0, 64)}+${digest}`;
}
