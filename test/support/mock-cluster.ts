import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { listening } from './ports.ts';

export interface Received {
  method: string;
  path: string;
  query: Record<string, string>;
  token: string | undefined;
  body: string;
  socket: IncomingMessage['socket'];
}

export interface Answer {
  status?: number;
  headers?: Record<string, string | number>;
  /** A string is sent as it is. */
  body?: unknown;
}

type Script = (request: Received, count: number, response: ServerResponse) => Answer | undefined | Promise<Answer>;

/** A server on loopback for faults that no real agent shows on demand. It stays silent if the script gives nothing. */
export async function mockCluster(script: Script) {
  const received: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://localhost');
    const { method, socket, headers } = incoming;
    const query = Object.fromEntries(searchParams);
    const request = { method, path, query, token: headers['x-nomad-token'], body: await text(incoming), socket };
    const answer = await script(request, received.push(request), response);
    if (!answer) return;
    const { status = 200, body = null } = answer;
    response.writeHead(status, answer.headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  return { address: (await listening(server)).url, received };
}
