// The program of the relay's container, built as dist/dns-relay.cjs.

import { readFileSync } from 'node:fs';
import { DNS_PORT, nameServersIn, RELAY_IS_READY, type RelayOrder } from '../../model/services/dns-relay.ts';
import { agentAt } from './agent-link.ts';
import { serverAt } from './forwarding.ts';
import { relayBy } from './relay.ts';
import { serveDns } from './serve.ts';

const { agentSocket, hostAddress, hostServers }: RelayOrder = JSON.parse(process.argv[2] ?? '');
// Read once: the engine rewrites the file when the relay joins another network.
const given = nameServersIn(readFileSync('/etc/resolv.conf', 'utf8'));
const doesEngineFollowHost = given.every((server) => hostServers.includes(server));

const relay = relayBy({
  agent: agentAt(agentSocket),
  ofEngine: given.map((server) => serverAt(server)),
  followsHost: (asker) => doesEngineFollowHost || asker === hostAddress,
});
void serveDns(relay, '0.0.0.0', DNS_PORT).then(() => process.stdout.write(RELAY_IS_READY));
