// The name server that tasks are given. It runs in a container and outlives the agent, so it knows nothing itself.

import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { Forwarder, type Upstream } from './forwarding.ts';
import { CODES, isConsulName, isQuery, readQuery, refusalOf } from './messages.ts';
import type { NameServer } from './serve.ts';

export interface Routes {
  readonly agent: Upstream;
  /** The servers that the engine gave the relay, as it would have given them to a task. */
  readonly ofEngine: readonly Upstream[];
  /** Whether the asker's servers would have been the host's. Only the agent can reach them all, and knows them as they are now. */
  followsHost(asker: string): boolean;
}

export function relayBy({ agent, ofEngine, followsHost }: Routes): NameServer {
  // Apart, so that a dead server outside cannot crowd out the catalog.
  const [inward, outward] = [new Forwarder(), new Forwarder()];
  return async (message, transport, asker) => {
    if (!isQuery(message) || !isNeighbour(asker)) return undefined;
    const query = readQuery(message);
    if (!query) return refusalOf(message, CODES.malformed);
    if (isConsulName(query.question.name)) return inward.ask([agent], message, transport);
    return outward.ask(followsHost(asker) ? [agent, ...ofEngine] : ofEngine, message, transport);
  };
}

/** The host and its containers are on the relay's own networks. Another machine that routes to it is not. */
const isNeighbour = (asker: string): boolean =>
  ipaddr.IPv4.isValid(asker) &&
  Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .some(
      ({ family, cidr }) => family === 'IPv4' && cidr && ipaddr.IPv4.parse(asker).match(ipaddr.IPv4.parseCIDR(cidr)),
    );
