import { type Nanos, SECOND } from '../../base/time.ts';
import type { Identity } from '../../jobspec/types.ts';
import { type Allocation, groupOf } from '../allocations/allocation.ts';

/** What a job's `identity` block says of its token. */
export type IdentityRequest = Pick<Identity, 'Name' | 'Audience' | 'TTL'>;

export interface SignedIdentity {
  readonly token: string;
  /** Undefined without a `ttl`. */
  readonly expiresAt: Nanos | undefined;
}

/** Nomad's claims. Times are in seconds. */
export interface IdentityClaims {
  readonly aud?: string | readonly string[] | undefined;
  readonly exp?: number | undefined;
  readonly iat: number;
  readonly iss?: string | undefined;
  readonly jti: string;
  readonly nbf: number;
  readonly nomad_allocation_id: string;
  readonly nomad_job_id: string;
  readonly nomad_namespace: string;
  readonly nomad_task: string;
  readonly sub: string;
  readonly vault_namespace?: string | undefined;
  readonly vault_role?: string | undefined;
}

interface Issuing {
  readonly id: string;
  readonly now: Nanos;
  readonly issuer: string | undefined;
}

/** A job that was dispatched or launched has its parent's identity. */
export function claimsOf(
  allocation: Allocation,
  taskName: string,
  { Name, Audience, TTL }: IdentityRequest,
  { id, now, issuer }: Issuing,
): IdentityClaims {
  const { ID, Namespace, TaskGroup, Job } = allocation;
  const jobId = Job.ParentID || Job.ID;
  const task = groupOf(allocation).Tasks.find((each) => each.Name === taskName);
  const vault = Name.startsWith('vault_') ? task?.Vault : undefined;
  const seconds = Math.floor(now / SECOND);
  return {
    aud: Audience?.length === 1 ? Audience[0] : (Audience ?? undefined),
    exp: TTL > 0 ? seconds + Math.ceil(TTL / SECOND) : undefined,
    iat: seconds,
    iss: issuer,
    jti: id,
    nbf: seconds,
    nomad_allocation_id: ID,
    nomad_job_id: jobId,
    nomad_namespace: Namespace,
    nomad_task: taskName,
    sub: [Job.Region, Namespace, jobId, TaskGroup, taskName, Name].join(':'),
    vault_namespace: vault?.Namespace || undefined,
    vault_role: vault?.Role || undefined,
  };
}

export const expiryOfIdentity = ({ exp }: IdentityClaims): Nanos | undefined =>
  exp === undefined ? undefined : exp * SECOND;

/** It begins as every token's header does. */
const SIGNED_TOKEN = /eyJhbGciOiJSUzI1NiIs[\w-]*\.[\w.-]+/g;

/** Whoever may read a job reads its tasks' events, and an error may quote what a task's variable held. */
export const withoutIdentities = <Record extends object>(record: Record): Record =>
  JSON.parse(JSON.stringify(record).replace(SIGNED_TOKEN, '[redacted]'));
