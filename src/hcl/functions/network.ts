import { list } from '../value.ts';
import { ValueError } from '../value-error.ts';
import { type FunctionFamily, fixed, type Parameter, variadic } from './define.ts';
import { addressLibrary } from './libraries.ts';
import { integer, string } from './parameters.ts';

/** Nomad's own limit. */
const MAX_NEW_BITS = 32;
const STEPS_PER_ADDRESS = 30;

interface Network {
  readonly start: bigint;
  readonly prefixBits: number;
  readonly addressBits: 32 | 128;
}

const prefix: Parameter<Network> = { name: 'prefix', read: (value) => parseNetwork(string('prefix').read(value)) };
const steps = (inputs: readonly unknown[]): number => inputs.length * STEPS_PER_ADDRESS;

export const networkFunctions: FunctionFamily = {
  cidrhost: { ...fixed([prefix, integer('hostnum')], host), steps },
  cidrnetmask: { ...fixed([prefix], netmask), steps },
  cidrsubnet: { ...fixed([prefix, integer('newbits'), integer('netnum')], subnet), steps },
  cidrsubnets: { ...variadic([prefix], integer('newbits'), (network, bits) => list(subnets(network, bits))), steps },
};

const sizeOf = ({ addressBits, prefixBits }: Network): bigint => 1n << BigInt(addressBits - prefixBits);

function parseNetwork(text: string): Network {
  const { IPv4, IPv6, parse } = addressLibrary();
  const [, address = '', length] = /^([\da-f.:]{2,45})\/(\d+)$/i.exec(text) ?? [];
  const addressBits = address.includes(':') ? 128 : 32;
  const isValid = addressBits === 32 ? IPv4.isValidFourPartDecimal(address) : IPv6.isValid(address);
  if (!isValid || Number(length) > addressBits) {
    throw new ValueError('an address range such as "10.0.0.0/16" or "fd00::/56" is required');
  }
  const network = { start: 0n, prefixBits: Number(length), addressBits } as const;
  const number = BigInt(`0x${Buffer.from(parse(address).toByteArray()).toString('hex')}`);
  return { ...network, start: number - (number % sizeOf(network)) };
}

function formatAddress(address: bigint, { addressBits }: Network): string {
  const bytes = Buffer.from(address.toString(16).padStart(addressBits / 4, '0'), 'hex');
  return addressLibrary()
    .fromByteArray([...bytes])
    .toString();
}

const formatNetwork = (network: Network): string => `${formatAddress(network.start, network)}/${network.prefixBits}`;

function netmask(network: Network): string {
  return formatAddress((1n << BigInt(network.addressBits)) - sizeOf(network), network);
}

/** A negative number counts back from the end. */
function host(network: Network, number: number): string {
  const offset = BigInt(number) + (number < 0 ? sizeOf(network) : 0n);
  if (offset < 0n || offset >= sizeOf(network)) {
    throw new ValueError(`${formatNetwork(network)} has no host numbered ${number}`);
  }
  return formatAddress(network.start + offset, network);
}

function narrowed(network: Network, newBits: number, least: number): Network {
  const most = Math.min(MAX_NEW_BITS, network.addressBits - network.prefixBits);
  if (newBits >= least && newBits <= most) return { ...network, prefixBits: network.prefixBits + newBits };
  throw new ValueError(`${formatNetwork(network)} can be extended by ${least} to ${most} bits, not by ${newBits}`);
}

function subnet(network: Network, newBits: number, number: number): string {
  const first = narrowed(network, newBits, 0);
  if (number < 0 || number >= 2 ** newBits)
    throw new ValueError(`${newBits} new bits give no subnet numbered ${number}`);
  return formatNetwork({ ...first, start: first.start + BigInt(number) * sizeOf(first) });
}

/** One after another, each at the next address that suits its size. */
function subnets(network: Network, extensions: readonly number[]): string[] {
  let free = network.start;
  return extensions.map((newBits, index) => {
    const first = narrowed(network, newBits, 1);
    const size = sizeOf(first);
    const start = ((free + size - 1n) / size) * size;
    free = start + size;
    if (free <= network.start + sizeOf(network)) return formatNetwork({ ...first, start });
    throw new ValueError(`${formatNetwork(network)} has no room left for subnet ${index + 1}, a /${first.prefixBits}`);
  });
}
