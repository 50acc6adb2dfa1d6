import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, IncomingMessage, type RequestListener, type Server, ServerResponse } from 'node:http';
import type { AddressInfo, ListenOptions, Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { asksForWebSocket } from '../../http/channel.ts';
import { OUTLASTS_LISTENER } from '../../http/request.ts';
import { DEFAULT_LIMITS, type Limits, limitingClients, nameOf } from './connection-limits.ts';

/** Long enough for the answers that are already written to go out. */
const LINGER_MS = 100;

export const ANY_PORT = 0;
/** For each address that stands for all of the machine's, the loopback address among them. */
export const LOOPBACK_OF: Readonly<Record<string, string>> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

export interface Listener {
  close(): Promise<void>;
}

export interface PortListener extends Listener {
  readonly host: string;
  readonly port: number;
}

export interface Protection {
  readonly limits?: Limits;
  readonly tls?: TlsOptions;
}

/** The caller holds the home's lock, so a socket that is already there is a dead agent's. */
export async function listenOnSocket(path: string, handle: RequestListener, limits?: Limits): Promise<Listener> {
  rmSync(path, { force: true });
  const listener = await listen({ path }, handle, { limits });
  chmodSync(path, 0o600);
  return listener;
}

/** Listens on the first of the ports that is free. Port 0 is any. */
export async function listenOnPort(
  host: string,
  [port = 0, ...others]: readonly number[],
  handle: RequestListener,
  protection: Protection = {},
): Promise<PortListener> {
  try {
    return { host, ...(await listen({ host, port }, handle, protection)) };
  } catch (cause) {
    if (others.length > 0) return listenOnPort(host, others, handle, protection);
    const isTaken = systemCodeOf(cause) === 'EADDRINUSE';
    throw new UserError(`Cannot listen on ${host}, port ${port}.`, {
      code: 'conflict',
      why: isTaken ? 'Another program has that port.' : messageOf(cause),
      next: isTaken ? 'Choose another port, or name none and nomadish finds a free one.' : undefined,
      cause,
    });
  }
}

/** Node would hand over every request to upgrade, and drop the body of one that merely offers HTTP/2. */
class Request extends IncomingMessage {
  get upgrade(): boolean {
    return asksForWebSocket(this);
  }

  set upgrade(_nodesVerdict: boolean) {}
}

async function listen(
  options: ListenOptions,
  serve: RequestListener,
  { limits = DEFAULT_LIMITS, tls }: Protection,
): Promise<Listener & { readonly port: number }> {
  const server = await serverFor(limits, tls);
  const handle = limitingClients(server, limits.connectionsPerClient, serve);
  // Node's own list lacks those that are upgraded, and those still in their handshake.
  const open = new Set<Socket>();
  server.on('connection', (socket) => open.add(socket.once('close', () => open.delete(socket))));
  server.on('request', (request, response) =>
    request.once(OUTLASTS_LISTENER, () => {
      response.shouldKeepAlive = false;
      for (const each of open)
        if (tls ? nameOf(each) === nameOf(request.socket) : each === request.socket) open.delete(each);
    }),
  );
  server.on('request', handle).on('upgrade', (request, _socket, head) => {
    const { socket } = request;
    socket.on('error', () => socket.destroy()).unshift(head);
    handle(request, responseTo(request));
  });
  await once(server.listen(options), 'listening');

  async function close(): Promise<void> {
    const cutting = setTimeout(() => {
      for (const socket of open) socket.destroy();
    }, LINGER_MS);
    server.close();
    await Promise.all([...open].map((socket) => new Promise((resolve) => socket.once('close', resolve))));
    clearTimeout(cutting);
  }
  return { port: (server.address() as AddressInfo).port, close };
}

async function serverFor(limits: Limits, tls: TlsOptions | undefined): Promise<Server> {
  const options = {
    IncomingMessage: Request,
    // Clients close idle connections. If we did, a request could cross the closing and be lost.
    keepAliveTimeout: 0,
    // So TCP has to notice a client that has vanished, which would count against the limit for ever.
    keepAlive: true,
    keepAliveInitialDelay: limits.requestMs,
    headersTimeout: limits.headersMs,
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: limits.headersMs,
  };
  const server = tls
    ? (await import('node:https')).createServer({ ...options, ...tls, handshakeTimeout: limits.handshakeMs })
    : createServer(options);
  server.maxConnections = limits.connections;
  return server;
}

/** A request for a WebSocket is handled as any other, and so can be refused as any other. */
function responseTo(request: IncomingMessage): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(request.socket);
  request.socket.on('drain', () => response.emit('drain'));
  return response.once('finish', () => request.socket.destroySoon());
}
