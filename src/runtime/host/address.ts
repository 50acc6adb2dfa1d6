import { createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { systemCodeOf, UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import { loopbackOf } from '../../model/nodes/site.ts';
import { addressInBlock } from './node-block.ts';

/** Where tasks listen, and what the catalog hands out. */
export interface HostAddress {
  readonly ip: string;
  readonly device: string;
  readonly mac: string;
  /** A block that the host answers for, if every node but the first has its address from one. */
  readonly nodeBlock?: string;
  /** What will not work or is not safe at this address, and why. */
  readonly shortcoming?: string;
}

/** The host's end of a container engine's bridge. */
export interface Bridge {
  readonly device: string;
  readonly gateway: string;
  /** Addresses of its subnet that no container will get. */
  readonly spareBlock?: string | undefined;
}

/** Keeps other machines away from an address, and gives it back with a shortcoming if it cannot. */
interface AddressGuard {
  guard(address: HostAddress, spareBlock?: string): Promise<HostAddress>;
}

export const LOOPBACK = '127.0.0.1';

/** The system's code for why nothing can listen there, such as `EADDRINUSE`, or undefined if it can. */
export function obstacleToListening(host: string, port: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    server.once('error', (error) => resolve(systemCodeOf(error) ?? error.message));
    server.listen({ host, port, exclusive: true }, () => server.close(() => resolve(undefined)));
  });
}

/** The bridge's gateway if the host can bind it, since processes and containers can both reach that. */
export async function defaultAddress(bridge: Bridge | undefined, firewall: AddressGuard): Promise<HostAddress> {
  if (bridge && !(await obstacleToListening(bridge.gateway, 0)))
    return firewall.guard(addressOnBridge(bridge), bridge.spareBlock);
  const why = bridge
    ? `the gateway of Docker's bridge, ${bridge.gateway}, is not an address of this host`
    : 'no Docker bridge was found';
  const device = Object.entries(networkInterfaces()).find(([, all]) => all?.some((one) => one.address === LOOPBACK));
  return {
    ip: LOOPBACK,
    device: device?.[0] ?? 'lo',
    mac: '',
    shortcoming: `Using loopback, because ${why}. Containers will not be able to reach the addresses of services.`,
  };
}

export function addressOfInterface(device: string, bridge: Bridge | undefined): HostAddress {
  const interfaces = networkInterfaces();
  const addresses = Object.hasOwn(interfaces, device) ? (interfaces[device] ?? []) : [];
  const found = addresses.find(({ family }) => family === 'IPv4') ?? addresses.find(({ scopeid }) => !scopeid);
  if (found) return { ip: found.address, device, mac: found.internal ? '' : found.mac };
  // Node.js does not list a bridge that has no container on it.
  if (device === bridge?.device) return addressOnBridge(bridge);
  const names = Object.keys(interfaces);
  throw new UserError(`Cannot use the network interface "${device}".`, {
    code: 'invalid',
    why: `No interface of that name is up and has an address.${didYouMean(device, names)}`,
    next: `Set network_interface to one of ${names.join(', ')}, or leave it out.`,
  });
}

const addressOnBridge = ({ gateway, device }: Bridge): HostAddress => ({ ip: gateway, device, mac: '' });

/** Node N has 127.0.0.N, or address N of the block, so that each can use the same static port. Any other is shared. */
export function addressOfNode(address: HostAddress, ordinal: number, hasManyLoopbacks: boolean): HostAddress {
  if (address.nodeBlock)
    return ordinal === 1 ? address : { ...address, ip: addressInBlock(address.nodeBlock, ordinal) };
  return isAddressPerNode(address, hasManyLoopbacks) ? { ...address, ip: loopbackOf(ordinal) } : address;
}

export const isAddressPerNode = ({ ip, nodeBlock }: HostAddress, hasManyLoopbacks: boolean): boolean =>
  nodeBlock !== undefined || (ip === LOOPBACK && hasManyLoopbacks);
