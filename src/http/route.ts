import type { OutgoingHttpHeaders } from 'node:http';
import type { Server } from '../server/server.ts';
import type { Channel } from './channel.ts';
import type { Need } from './needs.ts';
import type { ApiRequest } from './request.ts';

export interface JsonReply {
  /** If undefined, there is no body. */
  readonly json: unknown;
  /** 200 by default. */
  readonly status?: 204 | 409;
  /** Sent as `X-Nomad-Index`. */
  readonly index?: number;
  /** A read that came by PUT, and has the headers of a read all the same. */
  readonly isRead?: true;
  readonly nextToken?: string;
  readonly headers?: OutgoingHttpHeaders;
}

export interface StreamReply {
  readonly stream: AsyncIterable<string | Uint8Array>;
  readonly contentType: string;
  /** Sent while there is nothing else to send, so that the reader can tell quiet from gone. */
  readonly heartbeat?: string;
  readonly headers?: OutgoingHttpHeaders;
}

/** The request becomes a WebSocket, which is closed when the conversation is over. */
export interface SocketReply {
  readonly converse: (channel: Channel) => Promise<void>;
}

export type Reply = JsonReply | StreamReply | SocketReply;

export interface Route {
  /** As in Nomad, a route for PUT answers POST too. */
  readonly method: 'GET' | 'PUT' | 'DELETE';
  readonly path: string;
  readonly need: Need;
  /** In place of the usual limit. */
  readonly largestBodyMb?: number;
  readonly handle: (request: ApiRequest, server: Server) => Reply | Promise<Reply>;
}

export type Signature = `${Route['method']} /${string}`;

export const route = (signature: Signature, need: Need, handle: Route['handle']): Route => {
  const [method, path = ''] = signature.split(' ');
  return { method: method as Route['method'], path, need, handle };
};

/** For an answer that Nomad gives with the headers' figures in its body too. */
export const withQueryMeta = (json: object, index: number): JsonReply => ({
  json: { ...json, Index: index, KnownLeader: true, LastContact: 0, NextToken: '' },
  index,
  isRead: true,
});

/** The reply to a write. */
export const written = (result: { readonly Index: number }): JsonReply => ({ json: result, index: result.Index });

/** The reply to a write that has nothing to tell. */
export const done = (index?: number): JsonReply => ({ json: undefined, index });

/** Nomad answers a write to a job with the figures of a read too, which it leaves blank. */
export const jobWritten = <Result extends { readonly Index: number }>(result: Result): JsonReply =>
  written({ KnownLeader: false, LastContact: 0, NextToken: '', ...result });
