import { ALL_RIGHTS, type Rights } from '../../acl/rights.ts';
import { UserError } from '../../base/errors.ts';
import type { Nanos } from '../../base/time.ts';
import { type AclPolicy, type AclToken, ANONYMOUS, expiryOf, hasExpired, type JobAcl } from '../../model/access/acl.ts';
import { expiryOfIdentity, type IdentityClaims } from '../../model/access/identity.ts';
import { type Allocation, hasEnded } from '../../model/allocations/allocation.ts';
import { digestOfSecret } from '../../state/tables.ts';
import { withJob } from '../allocations/allocations.ts';
import type { Server } from '../server.ts';
import { policiesAttachedTo, policiesNamed, policiesOfToken, rightsOf } from './rights.ts';

interface Credentials {
  readonly rights: Rights;
  /** Those that the rights come from. */
  readonly policies: readonly AclPolicy[];
  readonly expiresAt?: Nanos | undefined;
}

/** Who makes a request. */
export type Caller =
  | (Credentials & { readonly kind: 'owner' | 'anonymous' })
  | (Credentials & { readonly kind: 'token'; readonly token: AclToken })
  | (Credentials & { readonly kind: 'workload'; readonly allocationId: string });

/** Whoever is on the socket without a token, and everyone when ACLs are off. */
export const OWNER: Caller = { kind: 'owner', rights: ALL_RIGHTS, policies: [] };

export const permissionDenied = (why?: string): UserError =>
  new UserError('Permission denied', { code: 'forbidden', why });

/** No secret is the anonymous caller. One that is unknown or has expired is refused, and never taken for anonymous. */
export function callerOf(server: Server, secret: string): Caller {
  const { state, options } = server;
  if (secret === '') {
    const policies = policiesNamed(state, [ANONYMOUS]);
    return { kind: 'anonymous', policies, rights: rightsOf(policies) };
  }
  const claims = server.signer.verify(secret);
  if (claims) return callerOfIdentity(server, claims);
  // Only digests are compared, so the time taken says nothing of how much of a secret was right.
  const [token] = state.aclTokens.find({ secret_digest: digestOfSecret(secret) });
  if (!token) throw permissionDenied('The cluster has no token with this secret. It may have been deleted.');
  if (hasExpired(token, options.clock.now())) throw new UserError('ACL token expired', { code: 'forbidden' });
  const policies = policiesOfToken(state, token);
  const rights = token.Type === 'management' ? ALL_RIGHTS : rightsOf(policies);
  return { kind: 'token', token, policies, rights, expiresAt: expiryOf(token) };
}

/** A signature holds for ever, so it is the allocation that says whether the token still does. */
function callerOfIdentity(server: Server, claims: IdentityClaims): Caller {
  const stored = server.state.allocations.get(claims.nomad_allocation_id);
  if (!stored || hasEnded(stored)) throw permissionDenied("This identity's allocation has ended.");
  const expiresAt = expiryOfIdentity(claims);
  if (expiresAt !== undefined && expiresAt <= server.options.clock.now())
    throw permissionDenied('This identity has expired.');
  return callerOfTask(server, withJob(server.state, stored), claims.nomad_task, expiresAt);
}

/** `taskName` is empty for what belongs to the whole group, such as a service. */
export function callerOfTask(server: Server, allocation: Allocation, taskName: string, expiresAt?: Nanos): Caller {
  const { ID, Namespace, Job, TaskGroup } = allocation;
  // A dispatched or periodic child has the rights of its parent, since nobody knows its own id beforehand.
  const workload: JobAcl = { Namespace, JobID: Job.ParentID || Job.ID, Group: TaskGroup, Task: taskName };
  const policies = policiesAttachedTo(server.state, workload);
  return { kind: 'workload', allocationId: ID, policies, rights: rightsOf(policies, workload), expiresAt };
}

/** What a task may do without any policy, and what those attached to it allow. */
export const rightsOfTask = (server: Server, allocation: Allocation, taskName: string): Rights =>
  callerOfTask(server, allocation, taskName).rights;

/** Calls back when a caller's rights may have changed, or its token has stopped working. Returns a way to stop. */
export function watchCaller(server: Server, caller: Caller, onChange: () => void): () => void {
  const { aclPolicies, aclRoles, aclTokens, allocations } = server.state;
  const cancelTimer = caller.expiresAt === undefined ? undefined : server.options.clock.at(caller.expiresAt, onChange);
  const unsubscribe = server.subscribe((changes) => {
    const hasWorkloadEnded =
      caller.kind === 'workload' &&
      changes
        .in(allocations)
        .some(({ before, after }) => before?.ID === caller.allocationId && (!after || hasEnded(after)));
    if (hasWorkloadEnded || [aclPolicies, aclRoles, aclTokens].some((table) => changes.touches(table))) onChange();
  });
  return () => {
    cancelTimer?.();
    unsubscribe();
  };
}
