import { mapValues, remember, sumBy } from '../../base/collections.ts';
import { parseRanges } from '../../base/ranges.ts';
import type { Network, Port } from '../../jobspec/types.ts';
import type { AllocatedPort, AllocatedResources } from '../../model/allocations/allocated-resources.ts';
import type { Node, NodeAddress } from '../../model/nodes/node.ts';
import type { Chance } from '../chance.ts';
import { resolveTarget } from './constraints.ts';
import type { Demand, PortRequest } from './demand.ts';
import type { Ledger } from './ledger.ts';
import { exhausted, type Refusal } from './refusal.ts';

export interface PortGrant extends PortRequest {
  readonly address: string;
  readonly value: number;
}

export type PortOffer = { readonly grants: readonly PortGrant[] } | { readonly refusal: Refusal };

const DEFAULT_NETWORK = 'default';

/** This is on the path of every placement, where `flatMap` is slow. */
export function addressesOf(node: Node): NodeAddress[] {
  const all: NodeAddress[] = [];
  for (const { Addresses } of node.NodeResources.NodeNetworks ?? []) if (Addresses) all.push(...Addresses);
  return all;
}

export const hostNetworkOf = ({ HostNetwork }: Port, node: Node): string =>
  resolveTarget(HostNetwork || DEFAULT_NETWORK, node) ?? HostNetwork;

const keptBackOn = (node: Node, ofAddress: NodeAddress['ReservedPorts']): ReturnType<typeof parseRanges> =>
  parseRanges(`${node.ReservedResources.Networks.ReservedHostPorts},${ofAddress}`);

/** An address, and a number of dynamic ports that it has at least while nothing runs. */
interface Supply extends Pick<NodeAddress, 'Alias' | 'Address'> {
  readonly atLeast: number;
}

const supplies = new WeakMap<Node, Supply[]>();

function suppliesOf(node: Node): Supply[] {
  const { MinDynamicPort: min, MaxDynamicPort: max } = node.NodeResources;
  return addressesOf(node).map(({ Alias, Address, ReservedPorts }) => {
    const keptBack = sumBy(keptBackOn(node, ReservedPorts), ([from, to]) => Math.max(0, to - from + 1));
    return { Alias, Address, atLeast: max - min + 1 - keptBack };
  });
}

/** A count that spares most nodes the search. If it says no, `offerPorts` may still find some. */
export function hasPortsToSpare({ ports }: Demand, node: Node, ledger: Ledger): boolean {
  const offered = remember(supplies, node, () => suppliesOf(node));
  const isAmple = ({ Address, atLeast }: Supply): boolean => atLeast - ledger.portsTakenOn(Address) >= ports.length;
  return ports.every(({ port, isStatic }) => {
    const alias = hostNetworkOf(port, node);
    return !isStatic && offered.some((each) => each.Alias === alias && isAmple(each));
  });
}

/** Finds every port that a group asks for on one node, and reserves none. */
export function offerPorts({ ports }: Demand, node: Node, ledger: Ledger, chance: Pick<Chance, 'below'>): PortOffer {
  const grants: PortGrant[] = [];
  const granted = new Set<string>();
  const { MinDynamicPort: min, MaxDynamicPort: max } = node.NodeResources;

  function valueOn({ Address, ReservedPorts }: NodeAddress, { port, isStatic }: PortRequest): number | undefined {
    const keptBack = keptBackOn(node, ReservedPorts);
    const isFree = (value: number): boolean =>
      !ledger.isPortTaken(Address, value) &&
      !granted.has(`${Address}:${value}`) &&
      !keptBack.some(([from, to]) => from <= value && value <= to);
    if (isStatic) return port.IgnoreCollision || isFree(port.Value) ? port.Value : undefined;
    return search(min, max, isFree, chance);
  }

  function grant(request: PortRequest): boolean {
    const alias = hostNetworkOf(request.port, node);
    for (const address of addressesOf(node)) {
      const value = address.Alias === alias ? valueOn(address, request) : undefined;
      if (value === undefined) continue;
      grants.push({ ...request, address: address.Address, value });
      granted.add(`${address.Address}:${value}`);
      return true;
    }
    return false;
  }

  const unmet = ports.find((request) => !grant(request));
  if (!unmet) return { grants };
  const { Label, Value } = unmet.port;
  return {
    refusal: unmet.isStatic
      ? exhausted(`network: reserved port collision ${Label}=${Value}`, `port ${Value}`, 'taken')
      : exhausted('network: dynamic port selection failed', `a port from ${min} to ${max}`, 'all taken'),
  };
}

/** Starts anywhere in the range, so that a port that was just given up is seldom handed out again. */
function search(
  min: number,
  max: number,
  isFree: (value: number) => boolean,
  chance: Pick<Chance, 'below'>,
): number | undefined {
  const size = max - min + 1;
  const start = chance.below(size);
  for (let step = 0; step < size; step++) {
    const value = min + ((start + step) % size);
    if (isFree(value)) return value;
  }
  return undefined;
}

/** A group's resources, with its networks as they are on `node`. */
export function resourcesWith(
  { group, resources }: Pick<Demand, 'group' | 'resources'>,
  node: Node,
  grants: readonly PortGrant[],
): AllocatedResources {
  const onNode = (networks: readonly Network[] | null | undefined): Network[] | null =>
    networks?.map((network) => networkWith(network, node, grants)) ?? null;
  const shared = grants.filter(({ network }) => group.Networks?.includes(network)).map(allocatedPort);
  return {
    ...resources,
    Tasks: mapValues(resources.Tasks, (task, name) => {
      const Networks = onNode(group.Tasks.find(({ Name }) => Name === name)?.Resources.Networks);
      return Networks ? { ...task, Networks } : task;
    }),
    Shared: { ...resources.Shared, Networks: onNode(group.Networks), Ports: shared.length > 0 ? shared : null },
  };
}

function networkWith(network: Network, node: Node, grants: readonly PortGrant[]): Network {
  const own = grants.filter((grant) => grant.network === network);
  const dynamic = own.filter(({ isStatic }) => !isStatic).map(({ port, value }) => ({ ...port, Value: value }));
  const IP = own[0]?.address ?? addressesOf(node).find(({ Alias }) => Alias === DEFAULT_NETWORK)?.Address ?? '';
  return { ...network, IP, DynamicPorts: dynamic.length > 0 ? dynamic : null };
}

const allocatedPort = ({ port, address, value }: PortGrant): AllocatedPort => ({
  Label: port.Label,
  HostIP: address,
  Value: value,
  ...(port.To !== 0 && { To: port.To === -1 ? value : port.To }),
  ...(port.IgnoreCollision && { IgnoreCollision: true }),
});
