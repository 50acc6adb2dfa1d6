import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, IncomingMessage, type RequestListener, ServerResponse } from 'node:http';
import type { AddressInfo, ListenOptions, Socket } from 'node:net';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { asksForWebSocket } from '../http/channel.ts';

/** Long enough for the answers that are already written to go out. */
const LINGER_MS = 100;

export interface Listener {
  close(): Promise<void>;
}

export interface PortListener extends Listener {
  readonly host: string;
  readonly port: number;
}

/** The caller holds the home's lock, so a socket that is already there is a dead agent's. */
export async function listenOnSocket(path: string, handle: RequestListener): Promise<Listener> {
  rmSync(path, { force: true });
  const listener = await listen({ path }, handle);
  chmodSync(path, 0o600);
  return listener;
}

/** Listens on the first of the ports that is free. Port 0 is any. */
export async function listenOnPort(
  host: string,
  [port = 0, ...others]: readonly number[],
  handle: RequestListener,
): Promise<PortListener> {
  try {
    return { host, ...(await listen({ host, port }, handle)) };
  } catch (cause) {
    if (others.length > 0) return listenOnPort(host, others, handle);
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

async function listen(options: ListenOptions, handle: RequestListener): Promise<Listener & { readonly port: number }> {
  // Clients close idle connections. If we did, a request could cross the closing and be lost.
  const server = createServer({ keepAliveTimeout: 0, IncomingMessage: Request }, handle);
  const upgraded = new Set<Socket>();
  server.on('upgrade', (request, _socket, head) => {
    const { socket } = request;
    upgraded.add(socket.once('close', () => upgraded.delete(socket)));
    socket.on('error', () => socket.destroy()).unshift(head);
    handle(request, responseTo(request));
  });
  await once(server.listen(options), 'listening');

  async function close(): Promise<void> {
    const cutting = setTimeout(() => {
      server.closeAllConnections();
      for (const socket of upgraded) socket.destroy();
    }, LINGER_MS);
    await once(server.close(), 'close');
    clearTimeout(cutting);
  }
  return { port: (server.address() as AddressInfo).port, close };
}

/** A request for a WebSocket is handled as any other, and so can be refused as any other. */
function responseTo(request: IncomingMessage): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(request.socket);
  request.socket.on('drain', () => response.emit('drain'));
  return response.once('finish', () => request.socket.destroySoon());
}
