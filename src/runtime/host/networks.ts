import { BlockList, isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { groupBy, sortBy } from '../../base/collections.ts';
import type { HostNetwork, NodeAddress, NodeNetwork } from '../../model/nodes/node.ts';
import type { HostAddress } from './address.ts';

const DEFAULT_NETWORK = 'default';

const familyOf = (ip: string): NodeAddress['Family'] => (isIP(ip) === 6 ? 'ipv6' : 'ipv4');

export function isCidr(text: string): boolean {
  const [, ip = '', bits] = /^(.+)\/(\d+)$/.exec(text) ?? [];
  return isIP(ip) !== 0 && Number(bits) <= (familyOf(ip) === 'ipv6' ? 128 : 32);
}

function isInBlock(ip: string, cidr: string): boolean {
  const [base = '', bits] = cidr.split('/');
  const block = new BlockList();
  block.addSubnet(base, Number(bits), familyOf(base));
  return familyOf(ip) === familyOf(base) && block.check(ip, familyOf(ip));
}

/** Those that a task can listen on as they are written, which a link-local one cannot be. */
export const machineAddresses = (): HostAddress[] =>
  Object.entries(networkInterfaces()).flatMap(([device, all = []]) =>
    all.flatMap(({ address, mac, internal, scopeid }) =>
      scopeid ? [] : { ip: address, device, mac: internal ? '' : mac },
    ),
  );

/** The node's own address is `default`, unless a network has that name. It comes first in any other that holds it. */
export function nodeNetworks(
  own: HostAddress,
  others: readonly HostAddress[],
  networks: readonly HostNetwork[],
): NodeNetwork[] {
  const addresses = [own, ...sortBy(others, ({ ip }) => familyOf(ip)).filter(({ ip }) => ip !== own.ip)];
  const holds = ({ CIDR, Interface }: HostNetwork, { ip, device }: HostAddress): boolean =>
    (!Interface || Interface === device) && (!CIDR || isInBlock(ip, CIDR));
  const named = [
    ...(networks.some(({ Name }) => Name === DEFAULT_NETWORK)
      ? []
      : [{ ...own, Name: DEFAULT_NETWORK, ReservedPorts: '' }]),
    ...networks.flatMap((network) =>
      addresses.filter((each) => holds(network, each)).map((each) => ({ ...each, ...network })),
    ),
  ];
  return [...groupBy(named, ({ device }) => device)].map(([Device, ofDevice]) => ({
    Mode: 'host',
    Device,
    MacAddress: ofDevice[0]?.mac ?? '',
    Speed: 0,
    Addresses: ofDevice.map(({ ip, Name, ReservedPorts }) => ({
      Address: ip,
      Alias: Name,
      Family: familyOf(ip),
      Gateway: '',
      ReservedPorts,
    })),
  }));
}
