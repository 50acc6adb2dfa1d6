import { createServer, type IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { causeOf } from '../dial.ts';
import type { Surroundings } from '../handler.ts';
import { relay } from '../relay.ts';
import { endToEnd, headOf, WEB_SOCKET } from './headers.ts';
import { bodyOf, send } from './http1-body.ts';
import { type Answer, type Front, MAX_HEADER_BYTES, type Request, type Serve } from './message.ts';

/** At the end, a caller between two requests has this long to send one more, whose answer tells it to leave. */
const LAST_REQUEST_MS = 250;

export function http1Front(serve: Serve, { log, limits }: Surroundings): Front {
  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES, keepAliveTimeout: limits.idleMs, requestTimeout: 0 });
  server.timeout = limits.idleMs;
  const idle = new Set<Socket>();
  let isDraining = false;

  function reply(response: ServerResponse, { status, headers, body }: Answer): void {
    if (isDraining) response.shouldKeepAlive = false;
    try {
      send(body, response.writeHead(status, headers));
    } catch (error) {
      log.warn(`cannot pass on an answer: ${causeOf(error)}`);
      response.destroy();
    }
  }

  server.on('request', async (message, response) => {
    const { socket } = message;
    const left = new AbortController();
    if (idle.delete(socket)) socket.setTimeout(limits.idleMs);
    response.on('close', () => {
      if (!response.writableFinished) return left.abort();
      if (!socket.destroyed) idle.add(socket);
      if (isDraining) socket.setTimeout(LAST_REQUEST_MS);
    });
    reply(response, await serve(requestOf(message, left.signal, false)));
  });

  server.on('upgrade', async (message: IncomingMessage, socket: Socket, head: Buffer) => {
    const { upgrade, ...others } = message.headers;
    idle.delete(socket);
    socket.unshift(head);
    if (upgrade?.toLowerCase() !== 'websocket' || hasBody(message)) {
      // Any other offer, such as h2c, is declined: the request is read again without it.
      socket.unshift(headOf(`${message.method} ${message.url} HTTP/${message.httpVersion}`, others));
      return void server.emit('connection', socket);
    }
    const left = new AbortController();
    socket.setTimeout(0).on('close', () => left.abort());
    const answer = await serve(requestOf(message, left.signal, true));
    if (answer.tunnel) {
      socket.write(headOf('HTTP/1.1 101 Switching Protocols', { ...answer.headers, ...WEB_SOCKET }));
      return relay(socket, answer.tunnel);
    }
    reply(lastResponse(message, socket), answer);
  });

  return {
    accept(caller) {
      server.emit(
        'connection',
        caller.on('close', () => idle.delete(caller)),
      );
    },
    drain() {
      isDraining = true;
      for (const socket of idle) socket.setTimeout(LAST_REQUEST_MS);
    },
  };
}

const hasBody = ({ headers }: IncomingMessage): boolean =>
  headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;

function requestOf(message: IncomingMessage, abandoned: AbortSignal, isWebSocket: boolean): Request {
  const { method = 'GET', url = '/', socket: caller } = message;
  // A caller that takes this for a forward proxy names the host in its first line.
  const [, host = message.headers.host, rest = url] = /^https?:\/\/([^/?]*)\/?(.*)$/is.exec(url) ?? [];
  return {
    method,
    path: rest === url ? url : `/${rest}`,
    headers: { ...endToEnd(message.headers), ...(host && { host }) },
    body: hasBody(message) ? bodyOf(message) : undefined,
    isWebSocket,
    caller,
    abandoned,
  };
}

/** For a connection that the server has let go of. */
function lastResponse(message: IncomingMessage, socket: Socket): ServerResponse {
  const response = new ServerResponse(message);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on('drain', () => response.emit('drain'));
  return response.on('finish', () => socket.destroySoon());
}
