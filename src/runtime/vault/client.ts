import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import { explainTls, type TlsWords, tlsOptions } from '../../system/tls-client.ts';
import type { SecretPath } from '../../template/secret-path.ts';
import type { SecretData } from '../../template/vault-source.ts';
import type { VaultSettings } from './settings.ts';

const TIME_LIMIT_MS = 30_000;
const LARGEST_REPLY_BYTES = 32 * 2 ** 20;
const LONGEST_CAUSE = 500;
const TLS_SETTINGS: TlsWords = {
  caFile: "the agent's ca_file",
  keyPair: "the agent's cert_file and key_file",
  serverName: "the agent's tls_server_name",
};

export interface VaultAuth {
  readonly client_token: string;
  readonly accessor: string;
  readonly policies: readonly string[];
  readonly metadata: SecretData | null;
  readonly lease_duration: number;
  readonly renewable: boolean;
}

export interface VaultReply {
  readonly data?: SecretData | null;
  readonly auth?: VaultAuth | null;
  readonly lease_id?: string;
  readonly lease_duration?: number;
  readonly renewable?: boolean;
  readonly warnings?: readonly string[] | null;
  readonly errors?: readonly string[];
  readonly version?: string;
}

export interface VaultCall {
  readonly token?: string;
  /** With one, the call is a write. */
  readonly body?: object | undefined;
  readonly signal?: AbortSignal;
}

export class VaultError extends Error {
  override readonly name = 'VaultError';
  /** Undefined if there was no answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    // Events go on after it, so it has no full stop.
    super(printable(message).replace(/\s+/g, ' ').trim().replace(/\.$/, '').slice(0, LONGEST_CAUSE));
    this.status = status;
  }
}

/** Whether Vault understood and said no, as opposed to being away, sealed, behind or busy. */
export const isRefusal = (error: unknown): error is VaultError =>
  error instanceof VaultError && [400, 401, 403, 404, 405].includes(error.status ?? 0);

/** Throws a `VaultError`. It follows no redirect, so a token goes to the configured address alone. */
export async function callVault(
  settings: VaultSettings,
  path: string | SecretPath,
  call: VaultCall,
): Promise<VaultReply> {
  const { segments, query } = typeof path === 'string' ? { segments: path.split('/'), query: '' } : path;
  const url = new URL(`${settings.address.replace(/\/+$/, '')}/v1/${segments.map(encodeURIComponent).join('/')}`);
  url.search = query;
  const { status, text } = await exchange(url, settings, call).catch((error) => {
    throw new VaultError(`cannot reach Vault at ${url.origin}: ${whyUnreachable(error, url)}`);
  });
  const reply = replyIn(text);
  if (status < 300 && reply) return reply;
  const cause = reply ? reply.errors?.join('; ') : whyNotJson(text);
  throw new VaultError(`Vault answered ${status}${cause ? `: ${cause}` : ''}`, status);
}

async function exchange(
  url: URL,
  settings: VaultSettings,
  { token, body, signal }: VaultCall,
): Promise<{ status: number; text: string }> {
  const isSecure = url.protocol === 'https:';
  const protocol = isSecure ? await import('node:https') : await import('node:http');
  const request = protocol.request(url, {
    method: body ? 'PUT' : 'GET',
    headers: {
      'X-Vault-Request': 'true',
      ...(token && { 'X-Vault-Token': token }),
      ...(settings.namespace && { 'X-Vault-Namespace': settings.namespace }),
    },
    signal,
    // The files are read for each call, so a renewed certificate needs no restart.
    ...(isSecure && tlsOptions(settings)),
  });
  const timer = setTimeout(() => request.destroy(new Error(`no answer in ${TIME_LIMIT_MS / 1000}s`)), TIME_LIMIT_MS);
  try {
    // An error after the headers also ends the response, which is where it is heard.
    request.on('error', () => {}).end(body && JSON.stringify(body));
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response) {
      bytes += chunk.length;
      if (bytes > LARGEST_REPLY_BYTES) throw new Error(`its answer is over ${LARGEST_REPLY_BYTES / 2 ** 20} MiB`);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, text: Buffer.concat(chunks).toString() };
  } finally {
    clearTimeout(timer);
  }
}

function whyUnreachable(error: unknown, { protocol }: URL): string {
  if (error instanceof UserError) return error.fullText;
  const advice = explainTls(error, { protocol }, TLS_SETTINGS);
  return advice ? `${advice.why}. ${advice.next}` : messageOf(error) || `${systemCodeOf(error)}`;
}

/** A page that is not Vault's is not repeated, since it may echo a token. */
const whyNotJson = (text: string): string =>
  text.includes('HTTP request to an HTTPS server')
    ? 'it speaks TLS, so write its address with https://'
    : 'the answer is not JSON';

function replyIn(text: string): VaultReply | undefined {
  try {
    return JSON.parse(text || '{}') ?? undefined;
  } catch {
    return undefined;
  }
}
