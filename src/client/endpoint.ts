import { existsSync } from 'node:fs';
import type { RequestOptions } from 'node:http';
import { UserError } from '../base/errors.ts';
import type { Home } from '../model/home.ts';
import type { TlsChoices } from '../system/tls-client.ts';
import { assertPrivate } from './home.ts';
import { checkedTlsOptions } from './tls.ts';

/** Where requests go. */
export interface Endpoint {
  /** How messages name it. */
  readonly name: string;
  /** True for the owner's socket of the local cluster. */
  readonly isLocal: boolean;
  readonly options: RequestOptions;
  /** Called if nothing listens at the first request, which is then sent again. */
  readonly start?: () => Promise<void>;
}

const headersFor = (token: string | undefined): Record<string, string> =>
  token?.trim() ? { 'X-Nomad-Token': token.trim() } : {};

export function remoteEndpoint(address: string, token: string | undefined, tls: TlsChoices = {}): Endpoint {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const headers = headersFor(token);
  if (url?.protocol === 'unix:') {
    return { name: address, isLocal: false, options: { socketPath: decodeURIComponent(url.pathname), headers } };
  }
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UserError(`"${address}" is not an address of a cluster.`, {
      code: 'invalid',
      next: 'Write NOMAD_ADDR or -address like http://127.0.0.1:4646, or leave both out to use the local cluster.',
    });
  }
  const { protocol, hostname, port } = url;
  return {
    name: url.origin,
    isLocal: false,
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

export interface OnDemand {
  readonly evenIfDown: boolean;
  /** With one, the owner has only that token's rights, and so can rehearse a policy. */
  readonly token?: string;
  readonly announce: (text: string) => void;
}

/** The local agent's socket, with the agent started on demand. */
export function localEndpoint(home: Home, { evenIfDown, token, announce }: OnDemand): Endpoint {
  const start = async (): Promise<void> => {
    if (!evenIfDown && existsSync(home.downMarker)) {
      throw new UserError('The local cluster is down.', {
        code: 'unavailable',
        next: 'Start it with: nomadish cluster up',
      });
    }
    const { startAgent } = await import('./start-agent.ts');
    if (await startAgent(home))
      announce(`Started the local cluster in ${home.folder}. Stop it with: nomadish cluster down`);
  };
  return { ...socketEndpoint(home, token), start };
}
