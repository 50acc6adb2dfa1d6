// One question to a real Vault, and when it should be asked again.

import { MINUTE, type Nanos, SECOND } from '../../base/time.ts';
import type { StringMap } from '../../model/record.ts';
import { readSecretPath, type SecretPath } from '../../template/secret-path.ts';
import type { SecretData, SourceSecret } from '../../template/vault-source.ts';
import { isRefusal, type VaultAuth, VaultError, type VaultReply } from './client.ts';
import { dueTimeOf, type Lease, leaseOf } from './lease.ts';

/** Vault tells nobody of a change, so what has no lease is read again this often, as in Nomad. */
const REREAD_INTERVAL = 5 * MINUTE;

export interface Question {
  readonly verb: 'read' | 'write' | 'list';
  readonly path: string;
  readonly fields?: StringMap | undefined;
}

export interface Fetched {
  readonly found: SourceSecret | readonly string[];
  readonly lease?: Lease | undefined;
  /** Set if the lease is one that Vault can be asked to renew, and that ends with the token. */
  readonly leaseId?: string | undefined;
  /** Undefined for never. */
  readonly dueAt: Nanos | undefined;
}

/** A call with the task's token. */
export type Ask = (path: string | SecretPath, body?: object) => Promise<VaultReply>;

export async function fetchSecret({ verb, path: written, fields }: Question, ask: Ask, now: Nanos): Promise<Fetched> {
  const plain = readSecretPath(written);
  const path = await inVersion2(plain, verb === 'list' ? 'metadata' : 'data', ask);
  if (verb === 'list') return { found: await namesIn(path ?? plain, ask), dueAt: now + REREAD_INTERVAL };
  const reply = await ask(path ?? plain, fields && (path ? { data: fields } : fields));
  const found = secretIn(reply);
  const lease = leaseIn(reply, now);
  if (lease) return { found, lease, leaseId: reply.lease_id || undefined, dueAt: dueTimeOf(lease) };
  return { found, dueAt: verb === 'write' ? undefined : now + rereadDelay(reply) };
}

/** The path with the segment that KV version 2 wants after its mount. Undefined for any other engine. */
async function inVersion2(path: SecretPath, segment: string, ask: Ask): Promise<SecretPath | undefined> {
  const { segments } = path;
  const lookUp = { segments: ['sys', 'internal', 'ui', 'mounts', ...segments], query: '' };
  const { data: mount } = await ask(lookUp).catch((error): VaultReply => {
    if (isRefusal(error)) return {};
    throw error;
  });
  if ((mount?.options as SecretData | null | undefined)?.version !== '2') return undefined;
  const depth = String(mount?.path).split('/').filter(Boolean).length;
  const isExplicit = [segment, 'metadata', 'subkeys'].includes(segments[depth] ?? '');
  return isExplicit ? path : { ...path, segments: segments.toSpliced(depth, 0, segment) };
}

async function namesIn({ segments }: SecretPath, ask: Ask): Promise<string[]> {
  try {
    const { data } = await ask({ segments, query: 'list=true' });
    return Array.isArray(data?.keys) ? data.keys.map(String).sort() : [];
  } catch (error) {
    if (error instanceof VaultError && error.status === 404) return [];
    throw error;
  }
}

/** Without the request's id, which would make every reading look like a change. */
const secretIn = ({ data, auth, lease_id, lease_duration, renewable, warnings }: VaultReply): SourceSecret => ({
  Data: data ?? {},
  LeaseID: lease_id ?? '',
  LeaseDuration: lease_duration ?? 0,
  Renewable: renewable ?? false,
  Warnings: warnings ?? [],
  ...(auth && { Auth: authIn(auth) }),
});

const authIn = (auth: VaultAuth): SecretData => ({
  ClientToken: auth.client_token,
  Accessor: auth.accessor,
  Policies: auth.policies,
  Metadata: auth.metadata,
  LeaseDuration: auth.lease_duration,
  Renewable: auth.renewable,
});

/** A certificate has an end without having a lease. */
function leaseIn({ lease_id, auth, data, ...reply }: VaultReply, now: Nanos): Lease | undefined {
  if (lease_id) return leaseOf(reply, now);
  if (auth) return leaseOf({ lease_duration: auth.lease_duration }, now);
  if (!data?.certificate || typeof data.expiration !== 'number') return undefined;
  return leaseOf({ lease_duration: data.expiration - now / SECOND }, now);
}

/** KV version 1 passes on a secret's `ttl` as a hint, and a static role says when it next rotates. */
function rereadDelay({ data, lease_duration }: VaultReply): Nanos {
  const isRotated = typeof data?.ttl === 'number' && 'last_vault_rotation' in data;
  const seconds = isRotated ? Math.max(Number(data.ttl), 0) + 1 : lease_duration || Infinity;
  return Math.min(seconds * SECOND, REREAD_INTERVAL);
}
