import { once } from 'node:events';
import { type ClientRequest, request as httpRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import { getProxyForUrl } from 'proxy-from-env';
import { messageOf, systemCodeOf } from '../../base/errors.ts';
import { VERSION } from '../../base/version.ts';
import type { StringMap } from '../../model/record.ts';
import type { Allowance } from './limits.ts';
import type { Logins } from './netrc.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const FOR_ONE_SERVER = /^(authorization|cookie|host)$/i;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export interface Asking {
  readonly headers: StringMap;
  readonly logins: Logins;
  readonly isInsecure: boolean;
  readonly signal: AbortSignal;
}

/** The body of one GET, byte for byte as it is sent. Throws if it is cut short, or is more than is allowed. */
export async function* download(url: URL, asking: Asking, allowance: Allowance): AsyncIterable<Buffer> {
  const response = await followRedirects(url, asking);
  try {
    const { statusCode, statusMessage, headers } = response;
    if (statusCode !== 200) throw new Error(`bad response code: ${statusCode} ${statusMessage}`.trim());
    allowance.foresee(Number(headers['content-length'] ?? 0));
    yield* allowance.metered(response);
  } catch (error) {
    throw systemCodeOf(error) === 'ECONNRESET' ? new Error('the server broke off before the end of the file') : error;
  } finally {
    response.destroy();
  }
}

/** The headers to send to `to`, of those that were meant for `from`. */
export const headersFor = (to: URL, from: URL, headers: StringMap): StringMap =>
  to.origin === from.origin || (to.host === from.host && to.protocol === 'https:')
    ? headers
    : Object.fromEntries(Object.entries(headers).filter(([name]) => !FOR_ONE_SERVER.test(name)));

async function followRedirects(first: URL, asking: Asking): Promise<IncomingMessage> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    if (!/^https?:$/.test(url.protocol)) throw new Error(`it leads to a "${url.protocol}" address, which is not HTTP`);
    const response = await get(url, { ...asking, headers: headersFor(url, first, asking.headers) }).catch((error) => {
      // Where a name has several addresses, Node's error has a code and no words.
      throw new Error(`cannot get an answer from ${url.host}: ${messageOf(error) || systemCodeOf(error)}`);
    });
    const { location } = response.headers;
    if (!REDIRECTS.includes(response.statusCode ?? 0) || !location) return response;
    response.destroy();
    url = new URL(location, url);
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

async function get(url: URL, { headers, logins, isInsecure, signal }: Asking): Promise<IncomingMessage> {
  // Credentials in the URL come before those of `.netrc`, and Node lets a header come before both.
  const target = { auth: logins.get(url.host) ?? logins.get(url.hostname), ...urlToHttpOptions(url) };
  const options = { ...target, headers: { 'User-Agent': `nomadish/${VERSION}`, Host: url.host, ...headers }, signal };
  const security = { rejectUnauthorized: !isInsecure };
  const proxy = LOOPBACK.test(url.hostname) ? '' : getProxyForUrl(url.href);
  if (!proxy) return answerTo(requestOf({ ...options, ...security, agent: false }));
  if (url.protocol === 'http:') {
    return answerTo(viaProxy(new URL(proxy), { ...options, path: `${url.origin}${target.path}` }));
  }
  const socket = await tunnel(new URL(proxy), `${url.hostname}:${url.port || 443}`, signal);
  const host = target.hostname ?? '';
  const createConnection = (): Socket =>
    connectTls({ socket, host, ...(!isIP(host) && { servername: host }), ...security });
  return answerTo(requestOf({ ...options, createConnection }));
}

function requestOf(options: RequestOptions): ClientRequest {
  const request = (options.protocol === 'https:' ? httpsRequest : httpRequest)(options);
  // An error after the answer has begun reaches whoever reads the body as well.
  return request.on('error', () => {}).end();
}

const answerTo = async (request: ClientRequest): Promise<IncomingMessage> => (await once(request, 'response'))[0];

function viaProxy(proxy: URL, options: RequestOptions & { readonly headers: StringMap }): ClientRequest {
  const { protocol, hostname, port, auth } = urlToHttpOptions(proxy);
  const credentials = auth && { 'Proxy-Authorization': `Basic ${Buffer.from(auth).toString('base64')}` };
  const headers = { ...options.headers, ...credentials };
  const servername = isIP(hostname ?? '') ? '' : hostname;
  return requestOf({ ...options, ...{ servername }, protocol, hostname, port, headers, agent: false });
}

async function tunnel(proxy: URL, path: string, signal: AbortSignal): Promise<Socket> {
  const request = viaProxy(proxy, { method: 'CONNECT', path, headers: { Host: path }, signal });
  const [{ statusCode }, socket] = await once(request, 'connect');
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
}
