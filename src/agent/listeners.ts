import { once } from 'node:events';
import { chmodSync, rmSync } from 'node:fs';
import { createServer, type Server as HttpServer, type RequestListener } from 'node:http';
import type { AddressInfo, ListenOptions } from 'node:net';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';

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
  return { close: () => close(listener) };
}

/** Listens on the first of the ports that is free. Port 0 is any. */
export async function listenOnPort(
  host: string,
  [port = 0, ...others]: readonly number[],
  handle: RequestListener,
): Promise<PortListener> {
  try {
    const listener = await listen({ host, port }, handle);
    return { host, port: (listener.address() as AddressInfo).port, close: () => close(listener) };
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

async function listen(options: ListenOptions, handle: RequestListener): Promise<HttpServer> {
  // Clients close idle connections. If we did, a request could cross the closing and be lost.
  const listener = createServer({ keepAliveTimeout: 0 }, handle).listen(options);
  await once(listener, 'listening');
  return listener;
}

async function close(listener: HttpServer): Promise<void> {
  const cutting = setTimeout(() => listener.closeAllConnections(), LINGER_MS);
  await once(listener.close(), 'close');
  clearTimeout(cutting);
}
