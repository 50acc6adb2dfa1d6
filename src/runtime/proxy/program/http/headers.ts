import { addressOf, type HeaderEdits } from '../../plan.ts';
import type { Headers, Request } from './message.ts';

const OF_ONE_HOP = new Set([
  'connection',
  'expect',
  'http2-settings',
  'keep-alive',
  'proxy-connection',
  'te',
  'transfer-encoding',
  'upgrade',
]);

/** What is to be passed on. gRPC servers insist on `te: trailers`. */
export function endToEnd(headers: Headers): Headers {
  const named = String(headers.connection ?? '')
    .toLowerCase()
    .split(/\s*,\s*/);
  const passes = ([name, value]: [string, unknown]): boolean =>
    (name === 'te' && value === 'trailers') || !(name.startsWith(':') || OF_ONE_HOP.has(name) || named.includes(name));
  return Object.fromEntries(Object.entries(headers).filter(passes));
}

export function edited(headers: Headers, edits: HeaderEdits | undefined, { caller }: Request): Headers {
  if (!edits) return headers;
  const result = new Map(Object.entries(headers));
  for (const name of edits.remove) result.delete(name.toLowerCase());
  for (const [given, value] of Object.entries(edits.add)) {
    const name = given.toLowerCase();
    const values = [result.get(name) ?? [], filledIn(value, caller)].flat();
    result.set(name, name === 'set-cookie' ? values : values.join(name === 'cookie' ? '; ' : ', '));
  }
  for (const [name, value] of Object.entries(edits.set)) result.set(name.toLowerCase(), filledIn(value, caller));
  return Object.fromEntries(result);
}

/** Of Envoy's variables, those that say who is calling. */
const filledIn = (value: string, { remoteAddress: host = '', remotePort: port = 0 }: Request['caller']): string =>
  value.replace(/%DOWNSTREAM_REMOTE_ADDRESS(_WITHOUT_PORT)?%/g, (_, bare) => (bare ? host : addressOf({ host, port })));

/** For where Node has let go of the connection, and so does not write it. */
export function headOf(firstLine: string, headers: Headers): Buffer {
  const lines = Object.entries(headers).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => `${name}: ${value}`),
  );
  return Buffer.from([firstLine, ...lines, '', ''].join('\r\n'), 'latin1');
}

export const WEB_SOCKET: Headers = { connection: 'Upgrade', upgrade: 'websocket' };
