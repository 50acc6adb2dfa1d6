import type { IncomingMessage, RequestOptions } from 'node:http';
import { connect } from 'node:net';
import { type ClientOptions, WebSocket } from 'ws';

/**
 * Gives the open socket, or the answer of a server that will not have one.
 * The socket is paused, so that no frame comes before its reader is there.
 */
export function openWebSocket(options: RequestOptions, signal?: AbortSignal): Promise<WebSocket | IncomingMessage> {
  const { protocol, hostname, port, socketPath, path, ...others } = options;
  const host = hostname?.includes(':') ? `[${hostname}]` : (hostname ?? 'localhost');
  const socket = new WebSocket(`${protocol === 'https:' ? 'wss' : 'ws'}://${host}${port ? `:${port}` : ''}${path}`, {
    ...(others as ClientOptions),
    ...(socketPath && { createConnection: () => connect(socketPath) }),
    perMessageDeflate: false,
    signal,
  });
  return new Promise((resolve, reject) => {
    socket.on('error', reject);
    socket.once('unexpected-response', (_request, response) => resolve(response));
    socket.once('open', () => {
      socket.pause();
      resolve(socket);
    });
  });
}
