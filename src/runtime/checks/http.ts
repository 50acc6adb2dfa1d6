import type { IncomingMessage } from 'node:http';
import { hostAndPort } from '../../base/address.ts';
import type { Check } from '../../jobspec/types.ts';
import { type Finding, LONGEST_OUTPUT_BYTES, type Probe, type ProbeTarget, tlsOptionsOf, USER_AGENT } from './probe.ts';

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const REDIRECTS_THAT_REPEAT_THE_REQUEST = [307, 308];
const HEADERS_FOR_ONE_HOST = ['host', 'authorization', 'cookie'];
const TOO_MANY_REQUESTS = 429;

interface Request {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: string;
}

export const probeHttp: Probe = async (target, signal) => {
  let request = firstRequest(target);
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await send(request, target.check, signal);
    const { statusCode = 0, headers } = response;
    if (!REDIRECTS.includes(statusCode) || !headers.location) {
      const body = await beginningOf(response);
      const output = statusCode === 200 ? 'nomad: http ok' : body || `HTTP status ${statusCode}`;
      return { status: statusOf(statusCode, target), statusCode, output };
    }
    response.destroy();
    request = redirected(request, statusCode, headers.location);
  }
  throw new Error(`stopped after ${MOST_REDIRECTS} redirects`);
};

/** Nomad and Consul disagree, and a job is written for one of them. */
function statusOf(code: number, { provider }: ProbeTarget): Finding['status'] {
  if (provider === 'nomad') return code < 400 ? 'passing' : 'critical';
  if (code === TOO_MANY_REQUESTS) return 'warning';
  return code >= 200 && code < 300 ? 'passing' : 'critical';
}

function firstRequest(target: ProbeTarget): Request {
  const { Protocol, Path, Method, Header, Body } = target.check;
  const headers = Object.entries(Header ?? {}).flatMap(([name, values]) =>
    values?.length ? [[name.toLowerCase(), values.length === 1 ? values[0] : [...values]]] : [],
  );
  return {
    url: new URL(`${Protocol || 'http'}://${hostAndPort(target)}/${Path.replace(/^\//, '')}`),
    method: Method.toUpperCase() || 'GET',
    headers: { 'user-agent': USER_AGENT, ...Object.fromEntries(headers) },
    body: Body,
  };
}

function redirected(request: Request, code: number, location: string): Request {
  const url = new URL(location, request.url);
  const isElsewhere = url.host !== request.url.host;
  const kept = Object.entries(request.headers).filter(
    ([name]) => !(isElsewhere && HEADERS_FOR_ONE_HOST.includes(name)),
  );
  const moved = { ...request, url, headers: Object.fromEntries(kept) };
  if (REDIRECTS_THAT_REPEAT_THE_REQUEST.includes(code)) return moved;
  return { ...moved, method: request.method === 'HEAD' ? 'HEAD' : 'GET', body: '' };
}

async function send(
  { url, method, headers, body }: Request,
  check: Check,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const options = {
    method,
    headers: { ...headers, ...(body && { 'content-length': Buffer.byteLength(body) }) },
    signal,
    // A connection that is kept could go on answering after the task has stopped taking new ones.
    agent: false,
    ...tlsOptionsOf(check),
  };
  return new Promise((resolve, reject) => {
    request(url, options, resolve)
      .on('error', reject)
      .on('close', () => reject(new Error('the connection was closed with no answer')))
      .end(body);
  });
}

async function beginningOf(response: IncomingMessage): Promise<string> {
  let read = Buffer.alloc(0);
  for await (const chunk of response) {
    read = Buffer.concat([read, chunk]);
    if (read.length >= LONGEST_OUTPUT_BYTES) break;
  }
  return read.subarray(0, LONGEST_OUTPUT_BYTES).toString();
}
