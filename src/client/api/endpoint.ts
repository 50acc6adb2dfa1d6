import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:http';
import { unescape as percentDecoded } from 'node:querystring';
import { UserError } from '../../base/errors.ts';
import { quoteWord } from '../../base/words.ts';
import type { Home } from '../../model/cluster/home.ts';
import type { TlsChoices } from '../../system/tls-client.ts';
import { assertPrivate } from '../local/home.ts';
import { ensureAgentIsCurrent } from '../local/successor.ts';
import type { Scope } from './request.ts';
import { checkedTlsOptions } from './tls.ts';

/** Where requests go. */
export interface Endpoint {
  /** How messages name it. */
  readonly name: string;
  /** True for the owner's socket of the local cluster. */
  readonly isLocal: boolean;
  /** Without the name of a context. Undefined for the owner's socket. */
  readonly address?: string;
  readonly options: RequestOptions;
  readonly hasToken?: boolean;
  /** The context that it comes from, unless that is the built-in one. */
  readonly context?: string;
  /** The folder of a local cluster that a context names, and that `cluster` commands would therefore not find. */
  readonly otherHome?: string;
  /** What a suggested command needs to reach it, and a namespace and region there. */
  readonly flagsFor?: (scope: Scope) => readonly string[];
  /** Whether flags gave these, so that advice about a variable or a context would not help. */
  readonly typed?: { readonly address: boolean; readonly token: boolean };
  /** Without it, a cluster that is busy or has no leader is not waited for. */
  readonly patience?: { readonly totalMs: number; readonly announce?: (text: string) => void };
  /** In place of `LONGEST_SILENCE_MS`. */
  readonly longestSilenceMs?: number;
  /** Answers are read so that `stringifyExactly` gives their long integers back. That is slower. */
  readonly keepsDigits?: boolean;
  /** Called if nothing listens at the first request, which is then sent again. */
  readonly start?: () => Promise<void>;
  /** Awaited before each request. It does its work once. */
  readonly prepare?: () => Promise<void>;
}

/** Such as `nomadish cluster up`, for the local cluster that an endpoint leads to. */
export const clusterCommand = ({ otherHome }: Pick<Endpoint, 'otherHome'>, verb: string): string =>
  `${otherHome ? `NOMADISH_HOME=${quoteWord(otherHome)} ` : ''}nomadish cluster ${verb}`;

export function headersFor(token = ''): Record<string, string> {
  if (/[^ -~]/.test(token.trim()))
    throw new UserError('The token holds a character that no token has, such as a line break.', { code: 'invalid' });
  return token.trim() ? { 'X-Nomad-Token': token.trim() } : {};
}

export interface RemoteChoices extends TlsChoices {
  /** `USER` or `USER:PASSWORD`, for a proxy in front of the cluster. */
  readonly httpAuth?: string | undefined;
}

/** As with Nomad, a user in the address comes first. */
function basicAuth(url: URL | undefined, httpAuth: string | undefined): Record<string, string> {
  const given = url?.username ? percentDecoded(`${url.username}:${url.password}`) : httpAuth;
  if (!given) return {};
  return { Authorization: `Basic ${Buffer.from(given.includes(':') ? given : `${given}:`).toString('base64')}` };
}

/** As with Nomad, a path in the address is ignored. */
export function remoteEndpoint(
  address: string,
  token: string | undefined,
  { httpAuth, ...tls }: RemoteChoices = {},
): Endpoint {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const headers = { ...headersFor(token), ...basicAuth(url, httpAuth) };
  const remote = { isLocal: false, hasToken: Boolean(token?.trim()) };
  if (url?.protocol === 'unix:') {
    return { ...remote, name: address, address, options: { socketPath: decodeURIComponent(url.pathname), headers } };
  }
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UserError(`"${address}" is not an address of a cluster.`, {
      code: 'invalid',
      next: 'Write NOMAD_ADDR or -address like http://127.0.0.1:4646, or leave both out to use the local cluster.',
    });
  }
  const { protocol, hostname, port } = url;
  return {
    ...remote,
    name: url.origin,
    address: url.origin,
    options: {
      protocol,
      hostname: hostname.replace(/^\[|]$/g, ''),
      port,
      headers,
      ...(protocol === 'https:' && checkedTlsOptions(tls)),
    },
  };
}

/** The local agent's socket, whether or not it runs. */
export function socketEndpoint(home: Home, token?: string): Endpoint {
  assertPrivate(home);
  return { name: 'the local cluster', isLocal: true, options: { socketPath: home.socket, headers: headersFor(token) } };
}

export interface OnDemand extends Pick<Endpoint, 'otherHome'> {
  readonly evenIfDown: boolean;
  /** With one, the owner has only that token's rights, and so can rehearse a policy. */
  readonly token?: string;
  readonly announce: (text: string) => void;
}

/** The local agent's socket, with the agent started on demand. */
export function localEndpoint(home: Home, { evenIfDown, token, announce, ...where }: OnDemand): Endpoint {
  const start = async (): Promise<void> => {
    if (!evenIfDown && existsSync(home.downMarker)) {
      throw new UserError('The local cluster is down.', {
        code: 'unavailable',
        next: `Start it with: ${clusterCommand(where, 'up')}`,
      });
    }
    const { startAgent } = await import('../local/start-agent.ts');
    if (await startAgent(home))
      announce(`Started the local cluster in ${home.folder}. Stop it with: ${clusterCommand(where, 'down')}`);
  };
  let prepared: Promise<void> | undefined;
  const prepare = (): Promise<void> => (prepared ??= ensureAgentIsCurrent(home, announce));
  return { ...socketEndpoint(home, token), ...where, start, prepare };
}
