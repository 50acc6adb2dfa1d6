// Requests and answers, apart from the version of HTTP that carries them.

import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { Destination, Target } from '../../plan.ts';
import { noteGarbage } from '../garbage.ts';

/** Names are in lower case. */
export type Headers = Readonly<Record<string, IncomingHttpHeaders[string]>>;

export interface Body {
  readonly stream: Readable;
  /** These two are known once the stream has ended. */
  trailers(): Headers;
  isWhole(): boolean;
}

export interface Request {
  readonly method: string;
  readonly path: string;
  /** With `host`, and without those that concern only one hop. */
  readonly headers: Headers;
  readonly body: Body | undefined;
  readonly isWebSocket: boolean;
  readonly caller: Pick<Socket, 'remoteAddress' | 'remotePort'>;
  /** Aborts if the caller leaves before it has all of its answer. */
  readonly abandoned: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Body | undefined;
  /** The connection, if the service has agreed to a WebSocket. */
  readonly tunnel?: Socket;
  /** The service says that it did not act on the request, which HTTP/2 can pass on. */
  readonly isRefused?: boolean;
}

/** Never rejects: a failure is an answer too. */
export type Serve = (request: Request) => Promise<Answer>;

/** Resolves, with the means to send the request, when it has a connection. Until then nothing has been sent. */
export type Client = (
  request: Request,
  to: { readonly target: Target; readonly destination: Destination; readonly mayReuse: boolean },
) => Promise<() => Promise<Answer>>;

/** One version of HTTP, as it is spoken to callers. */
export interface Front {
  accept(caller: Socket): void;
  drain(): void;
}

export class Refused extends Error {}

/** A connection to a service is kept for less time than any server keeps one. */
export const KEEP_CONNECTION_MS = 1000;
export const MAX_HEADER_BYTES = 60 * 1024;

/** A body that breaks off must not look whole to its reader: `cut` is called in place of `finish`. */
export function pour(body: Body, into: Writable, finish: (trailers: Headers) => void, cut: () => void): void {
  const { stream } = body;
  const settle = (): void => {
    stream.off('end', settle).off('close', settle);
    if (into.destroyed) return;
    if (stream.readableEnded && body.isWhole()) finish(body.trailers());
    else cut();
  };
  stream.on('end', settle).on('close', settle).pipe(into, { end: false });
  stream.on('data', noteGarbage);
  // What its reader no longer wants is dropped, or the sender would wait for ever.
  into.once('close', () => stream.unpipe(into).resume());
  if (stream.destroyed) settle();
}
