import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { type ErrorCode, messageOf, UserError } from '../base/errors.ts';
import type { JsonReply, StreamReply } from './route.ts';
import { WrongMethod } from './router.ts';

const HEARTBEAT_MS = 10_000;

const STATUS: Readonly<Record<ErrorCode, number>> = {
  invalid: 400,
  ambiguous: 400,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  'too-large': 413,
  failed: 500,
  unsupported: 501,
  unavailable: 503,
};

export const sendReply = async (response: ServerResponse, reply: JsonReply | StreamReply): Promise<void> =>
  'stream' in reply ? sendStream(response, reply) : sendJson(response, reply);

export const asUserError = (error: unknown): UserError =>
  error instanceof UserError ? error : new UserError(`Internal error: ${messageOf(error)}`, { code: 'failed' });

/** Errors are plain text, as Nomad's are. `index` lets a caller block until a missing record appears. */
export function sendError(response: ServerResponse, error: unknown, index: number): void {
  if (response.writableEnded) return;
  // Part of a stream is out, and cutting it is the only way left to say that it is not whole.
  if (response.headersSent) return void response.destroy();
  const { code, fullText } = asUserError(error);
  const isWrongMethod = error instanceof WrongMethod;
  send(response, isWrongMethod ? 405 : STATUS[code], fullText, {
    'Content-Type': 'text/plain; charset=utf-8',
    ...(isWrongMethod && { Allow: error.allowed.join(', ') }),
    ...(code === 'not-found' && indexHeaders(index)),
  });
}

function sendJson(response: ServerResponse, { json, status, index, nextToken, headers }: JsonReply): void {
  if (status === 204) return void response.writeHead(status, index === undefined ? {} : indexHeaders(index)).end();
  const isPretty = /[?&]pretty(?:=(?:true|1)?)?(?:&|$)/.test(response.req.url ?? '');
  send(response, status ?? 200, isPretty ? `${JSON.stringify(json, null, 4)}\n` : JSON.stringify(json), {
    'Content-Type': 'application/json',
    ...headers,
    ...(index !== undefined && indexHeaders(index)),
    // Node writes a header's characters as single bytes, so this sends UTF-8.
    ...(nextToken !== undefined && { 'X-Nomad-NextToken': Buffer.from(nextToken).toString('latin1') }),
  });
}

const indexHeaders = (index: number): OutgoingHttpHeaders => ({
  'X-Nomad-Index': index,
  'X-Nomad-KnownLeader': 'true',
  'X-Nomad-LastContact': 0,
});

function send(response: ServerResponse, status: number, text: string, headers: OutgoingHttpHeaders): void {
  const body = Buffer.from(text);
  response
    .writeHead(status, { ...headers, 'Content-Length': body.length, 'X-Content-Type-Options': 'nosniff' })
    .end(body);
}

async function sendStream(response: ServerResponse, { stream, contentType, heartbeat }: StreamReply): Promise<void> {
  response
    .writeHead(200, { 'Content-Type': contentType, 'Cache-Control': 'no-cache', 'X-Content-Type-Options': 'nosniff' })
    .flushHeaders();
  const beating = heartbeat
    ? setInterval(() => response.writableNeedDrain || response.write(heartbeat), HEARTBEAT_MS)
    : undefined;
  try {
    await pipeline(stream, response, { end: false });
    response.end();
  } finally {
    clearInterval(beating);
  }
}
