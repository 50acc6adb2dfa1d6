import { constants, createServer, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import { causeOf } from '../dial.ts';
import type { Surroundings } from '../handler.ts';
import { endToEnd } from './headers.ts';
import { bodyOf, send } from './http2-body.ts';
import type { Answer, Front, Serve } from './message.ts';

/** On each connection. */
const MAX_STREAMS = 1024;

export function http2Front(serve: Serve, { log, limits }: Surroundings): Front {
  const server = createServer({ settings: { maxConcurrentStreams: MAX_STREAMS } });
  const sessions = new Set<ServerHttp2Session>();

  server.on('session', (session) => {
    sessions.add(session);
    session.on('close', () => sessions.delete(session)).setTimeout(limits.idleMs, () => session.close());
  });

  server.on('stream', async (stream, head, flags) => {
    const left = new AbortController();
    stream.on('error', () => {}).on('close', () => left.abort());
    const { remoteAddress, remotePort } = stream.session?.socket ?? {};
    const method = head[':method'] ?? 'GET';
    const answer = await serve({
      method,
      path: head[':path'] ?? '/',
      headers: { ...endToEnd(head), host: head[':authority'] ?? head.host ?? '' },
      body: bodyOf(stream, flags),
      isWebSocket: false,
      caller: { remoteAddress, remotePort },
      abandoned: left.signal,
    });
    if (stream.closed || stream.destroyed) return;
    try {
      // gRPC clients send a refused request again by themselves.
      if (answer.isRefused) stream.close(constants.NGHTTP2_REFUSED_STREAM);
      else reply(stream, answer, method);
    } catch (error) {
      log.warn(`cannot pass on an answer: ${causeOf(error)}`);
      stream.close(constants.NGHTTP2_INTERNAL_ERROR);
    }
  });

  return {
    accept: (caller) => void server.emit('connection', Object.assign(caller, { allowHalfOpen: false })),
    drain() {
      for (const session of sessions) session.close();
    },
  };
}

function reply(stream: ServerHttp2Stream, { status, headers, body }: Answer, method: string): void {
  const hasBody = !!body && method !== 'HEAD' && ![204, 205, 304].includes(status);
  stream.respond({ ...headers, ':status': status }, { endStream: !hasBody, waitForTrailers: hasBody });
  if (hasBody) send(body, stream);
  else body?.stream.resume();
}
