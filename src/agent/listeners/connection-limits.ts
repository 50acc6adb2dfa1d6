import type { RequestListener, Server } from 'node:http';
import type { Socket } from 'node:net';

export interface Limits {
  readonly handshakeMs: number;
  /** From the connection, or from the first byte of a later request. */
  readonly headersMs: number;
  /** For a request to arrive whole. Its answer may take any time. */
  readonly requestMs: number;
  readonly connectionsPerClient: number;
  readonly connections: number;
}

export const DEFAULT_LIMITS: Limits = {
  handshakeMs: 10_000,
  headersMs: 30_000,
  requestMs: 300_000,
  // On loopback, every program is the same client.
  connectionsPerClient: 4096,
  connections: 8192,
};

/** One task must not use up the agent's file descriptors. */
export const TASK_LIMITS: Limits = { ...DEFAULT_LIMITS, connections: 256 };

/** How long a connection that is one too many may take to ask, and be told so. */
const GRACE_MS = 1000;

/** The same for a connection and for the TLS that wraps it. */
export const nameOf = ({ remoteAddress, remotePort }: Socket): string => `${remoteAddress} ${remotePort}`;

/** Gives a handler that answers 429, as Nomad does, on the connections of a client that has too many. */
export function limitingClients(server: Server, most: number, handle: RequestListener): RequestListener {
  const counts = new Map<string, number>();
  const excess = new Set<string>();
  server.on('connection', (socket) => {
    const { remoteAddress: client } = socket;
    if (client === undefined) return;
    const count = counts.get(client) ?? 0;
    if (count < most) {
      counts.set(client, count + 1);
      socket.once('close', () => {
        const left = (counts.get(client) ?? 1) - 1;
        if (left > 0) counts.set(client, left);
        else counts.delete(client);
      });
      return;
    }
    const name = nameOf(socket);
    const cutting = setTimeout(() => socket.destroy(), GRACE_MS);
    excess.add(name);
    socket.once('close', () => {
      clearTimeout(cutting);
      excess.delete(name);
    });
  });
  return (request, response) => {
    if (excess.size === 0 || !excess.has(nameOf(request.socket))) return handle(request, response);
    response
      .writeHead(429, { 'Content-Type': 'text/plain; charset=utf-8', Connection: 'close' })
      .end(`This address has ${most} connections open, which is the limit (limits.http_max_conns_per_client).`);
  };
}
