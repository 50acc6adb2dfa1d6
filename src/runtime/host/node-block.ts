import { isIPv4 } from 'node:net';

/** Room for the most nodes that a local cluster can have. */
const BLOCK_BITS = 22;
/** An engine hands out a subnet's lowest addresses first. In one this large, it has thousands before it nears the block. */
const SMALLEST_SUBNET_BITS = 20;

const toNumber = (ip: string): number => ip.split('.').reduce((number, part) => number * 256 + Number(part), 0);
const toIp = (number: number): string => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');

/** The top of a bridge's subnet, from which nodes can have addresses of their own. Undefined if it is too small. */
export function nodeBlockIn(subnet: string): string | undefined {
  const [base = '', bits] = subnet.split('/');
  if (!isIPv4(base) || !(Number(bits) <= SMALLEST_SUBNET_BITS)) return undefined;
  const size = 2 ** (32 - Number(bits));
  const end = (Math.floor(toNumber(base) / size) + 1) * size;
  return `${toIp(end - 2 ** (32 - BLOCK_BITS))}/${BLOCK_BITS}`;
}

export const addressInBlock = (block: string, ordinal: number): string =>
  toIp(toNumber(block.split('/')[0] ?? '') + ordinal);
