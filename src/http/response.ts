import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import { type ErrorCode, messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import { jsonBytes } from './json-bytes.ts';
import type { JsonReply, StreamReply } from './route.ts';
import { WrongMethod } from './router.ts';

const HEARTBEAT_MS = 10_000;
/** In bytes. Less than this fits one packet as it is. */
const SHORTEST_PACKED = 1400;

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

export function asUserError(error: unknown): UserError {
  if (error instanceof UserError) return error;
  // A start does not read a large history, so damage there is met by a request.
  if (systemCodeOf(error)?.startsWith('SQLITE_CORRUPT')) {
    return new UserError("That part of the cluster's state is damaged.", {
      code: 'failed',
      next: 'Restore a backup with: nomadish operator snapshot restore FILE',
    });
  }
  return new UserError(`Internal error: ${messageOf(error)}`, { code: 'failed' });
}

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
    ...(code === 'not-found' && indexHeaders(index, true)),
  });
}

async function sendJson(
  response: ServerResponse,
  { json, status, index, isRead, nextToken, headers }: JsonReply,
): Promise<void> {
  const ofIndex = indexHeaders(index, isRead ?? response.req.method === 'GET');
  if (json === undefined) return void response.writeHead(status ?? 200, ofIndex).end();
  const isPretty = /[?&]pretty(?:=(?!0(?:&|$))|&|$)/.test(response.req.url ?? '');
  const bytes = isPretty ? Buffer.from(`${JSON.stringify(json, null, 4)}\n`) : jsonBytes(json);
  const described = {
    ...headers,
    ...ofIndex,
    // Node writes a header's characters as single bytes, so this sends UTF-8.
    ...(nextToken !== undefined && { 'X-Nomad-NextToken': Buffer.from(nextToken).toString('latin1') }),
  };
  if (Array.isArray(bytes))
    return sendStream(response, { stream: Readable.from(bytes), contentType: 'application/json', headers: described });
  const isPacked = bytes.length >= SHORTEST_PACKED && takesGzip(response.req);
  const body = isPacked ? await packed(bytes) : bytes;
  // The caller may have been cut off meanwhile.
  if (response.writableEnded) return;
  send(response, status ?? 200, body, {
    'Content-Type': 'application/json',
    Vary: 'Accept-Encoding',
    ...(isPacked && { 'Content-Encoding': 'gzip' }),
    ...described,
  });
}

const takesGzip = ({ headers }: IncomingMessage): boolean =>
  /(?:^|,)\s*gzip\s*(?:,|$|;\s*q=(?:1|0\.0*[1-9]))/i.test(headers['accept-encoding'] ?? '');

/** At the fastest level, and off the main thread: most callers are on this machine. */
const packed = (bytes: Buffer): Promise<Buffer> => promisify(gzip)(bytes, { level: constants.Z_BEST_SPEED });

const indexHeaders = (index: number | undefined, isRead: boolean): OutgoingHttpHeaders =>
  index === undefined
    ? {}
    : { 'X-Nomad-Index': index, ...(isRead && { 'X-Nomad-KnownLeader': 'true', 'X-Nomad-LastContact': 0 }) };

function send(response: ServerResponse, status: number, content: string | Buffer, headers: OutgoingHttpHeaders): void {
  const body = typeof content === 'string' ? Buffer.from(content) : content;
  response
    .writeHead(status, { ...headers, 'Content-Length': body.length, 'X-Content-Type-Options': 'nosniff' })
    .end(body);
}

async function sendStream(
  response: ServerResponse,
  { stream, contentType, heartbeat, headers }: StreamReply,
): Promise<void> {
  response
    .writeHead(200, {
      'Content-Type': contentType,
      'Cache-Control': 'no-cache',
      'X-Content-Type-Options': 'nosniff',
      ...headers,
    })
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
