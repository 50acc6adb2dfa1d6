// One attempt at one request.

import { setMaxListeners } from 'node:events';
import type { Agent, IncomingMessage } from 'node:http';
import { remember } from '../../base/collections.ts';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { isWrite, mayLast, type Request, urlOf } from './request.ts';

/** For a request that is neither a blocking query, a stream nor a slow write. */
const LONGEST_SILENCE_MS = 60_000;

/** By default Nomad allows one address 100 connections. Apart, the lasting ones cannot starve the others. */
export const MOST_CONNECTIONS = { reads: 10, writes: 4, lasting: 84 } as const;

const IDLE_CONNECTION_MS = 5000;

/** What lasts may be silent for good reason, so only TCP's own probes can find that the other end is gone. */
const PROBE_AFTER_MS = 30_000;

/** Node would work one out even without TLS, and its test for an IPv6 address takes 5 ms to compile. */
const NO_SERVER_NAME = { servername: '' };

export class Silence extends Error {}

/** A request got no answer. */
export class Unanswered extends Error {
  /** False only if no byte of it can have been read. */
  readonly mayHaveArrived: boolean;

  constructor(cause: unknown, mayHaveArrived: boolean) {
    super(messageOf(cause), { cause });
    this.mayHaveArrived = mayHaveArrived;
  }
}

const pools = new Map<string, Agent>();

export async function send(endpoint: Endpoint, request: Request): Promise<IncomingMessage> {
  const { options, isLocal, longestSilenceMs = LONGEST_SILENCE_MS } = endpoint;
  const { method = 'GET', body, signal } = request;
  const isTls = options.protocol === 'https:';
  const http = isTls ? await import('node:https') : await import('node:http');
  const pool = mayLast(request) ? 'lasting' : isWrite(request) ? 'writes' : 'reads';
  // A server may close an idle connection just as it is reused, and nobody could then tell whether a write was read.
  const keepAlive = pool === 'reads';
  const maxSockets = isLocal ? Number.POSITIVE_INFINITY : MOST_CONNECTIONS[pool];
  const agent = remember(pools, `${pool} ${isTls} ${isLocal}`, () => {
    return new http.Agent({ keepAlive, maxSockets, ...(keepAlive && { timeout: IDLE_CONNECTION_MS }) });
  });
  const payload = body === undefined || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  // Node gives the body of a DELETE no length of its own accord.
  const length = payload && { 'Content-Length': Buffer.byteLength(payload) };
  const headers = { ...options.headers, ...request.headers, ...length, ...(!keepAlive && { Connection: 'close' }) };
  const timeout = pool === 'lasting' ? undefined : longestSilenceMs;

  signal?.throwIfAborted();
  // Any number of requests may share it, and past ten Node would warn of a leak.
  if (signal) setMaxListeners(0, signal);
  return new Promise((resolve, reject) => {
    let [isConnected, isReused] = [false, false];
    let response: IncomingMessage | undefined;
    const outgoing = http.request({
      ...options,
      ...(!isTls && NO_SERVER_NAME),
      path: urlOf(request),
      method,
      headers,
      agent,
      timeout,
      signal,
    });
    // One that waits for a connection would hear of the signal only once it has one.
    const giveUp = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    outgoing
      .on('socket', (socket) => {
        signal?.removeEventListener('abort', giveUp);
        if (pool === 'lasting') socket.setKeepAlive(true, PROBE_AFTER_MS);
        // Node's `reusedSocket` misses one that is handed straight to a request in the queue.
        isReused = socket.bytesRead > 0;
        if (isReused) isConnected = true;
        else socket.once(isTls ? 'secureConnect' : 'connect', () => (isConnected = true));
      })
      .on('timeout', () =>
        (response ?? outgoing).destroy(new Silence(`It was silent for ${longestSilenceMs / 1000} s.`)),
      )
      .on('response', (incoming) => {
        response = incoming;
        resolve(incoming);
      })
      .on('error', (cause) => {
        signal?.removeEventListener('abort', giveUp);
        if (signal?.aborted) reject(cause);
        else if (keepAlive && isReused && isReset(cause) && !response) resolve(send(endpoint, request));
        else reject(new Unanswered(cause, isConnected && !isRefusedCertificate(cause)));
      })
      .end(payload);
  });
}

const isReset = (error: unknown): boolean => ['ECONNRESET', 'EPIPE'].includes(systemCodeOf(error) ?? '');

/** In TLS 1.3 a client hears this after it has taken the handshake to be done. */
const isRefusedCertificate = (error: unknown): boolean =>
  /alert (certificate|bad certificate|unknown ca|handshake failure)/.test(messageOf(error));
