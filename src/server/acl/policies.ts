// Policies, and the roles that bundle them.

import { readPolicy } from '../../acl/read-policy.ts';
import { UserError } from '../../base/errors.ts';
import { didYouMean } from '../../base/words.ts';
import { formatDiagnostic } from '../../hcl/diagnostic.ts';
import type { AclRole, JobAcl, PolicySpec } from '../../model/access/acl.ts';
import { type Indexed, UNSTORED } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';

const LONGEST_DESCRIPTION = 256;

/** Gives the index of the write. */
export async function putPolicy(server: Server, policy: PolicySpec): Promise<number> {
  const complaint =
    complaintAboutNaming(policy) ??
    (policy.Name === 'self' ? 'The API keeps that name for "acl policy self".' : undefined) ??
    complaintAboutAttachment(policy.JobACL) ??
    complaintAboutRules(policy);
  if (complaint) throw new UserError(`Policy "${policy.Name}" is not valid.`, { code: 'invalid', why: complaint });
  return server.write('ACLPolicyUpserted', (tx) => tx.aclPolicies.put({ ...UNSTORED, ...policy }).ModifyIndex);
}

/** Tokens and roles keep its name, and so regain its rights if it is written again. As in Nomad, none is no error. */
export const deletePolicy = (server: Server, name: string): Promise<void> =>
  server.write('ACLPolicyDeleted', (tx) => {
    const policy = tx.aclPolicies.get(name);
    if (policy) tx.aclPolicies.delete(policy);
  });

export const roleNamed = (state: State, name: string): AclRole | undefined => state.aclRoles.find({ name })[0];

/** One with no `ID` is new. */
export const putRole = (server: Server, role: Omit<AclRole, keyof Indexed>): Promise<AclRole> =>
  server.write('ACLRoleUpserted', (tx) => {
    // A policy that was deleted from under the role must not stand in the way of changing it.
    const held = role.ID ? found('ACL role', tx.aclRoles.get(role.ID)).Policies.map(({ Name }) => Name) : [];
    const names = [...new Set(role.Policies.map(({ Name }) => Name))];
    const namesake = roleNamed(tx, role.Name);
    const complaint =
      complaintAboutNaming(role) ??
      (namesake && namesake.ID !== role.ID ? 'A role with that name already exists.' : undefined) ??
      complaintAboutPolicies(tx, names, held);
    if (complaint) throw new UserError(`Role "${role.Name}" is not valid.`, { code: 'invalid', why: complaint });
    return tx.aclRoles.put({
      ...UNSTORED,
      ...role,
      ID: role.ID || tx.newId(),
      Policies: names.map((Name) => ({ Name })),
    });
  });

/** Tokens hold a role by its id, so a later one of the same name gives them nothing. */
export const deleteRole = (server: Server, id: string): Promise<void> =>
  server.write('ACLRoleDeleted', (tx) => tx.aclRoles.delete(found('ACL role', tx.aclRoles.get(id))));

function complaintAboutNaming({ Name, Description }: Pick<PolicySpec, 'Name' | 'Description'>): string | undefined {
  if (!/^[a-zA-Z0-9-]{1,128}$/.test(Name)) return 'Its name takes 1 to 128 letters, digits and -.';
  if (Description.length <= LONGEST_DESCRIPTION) return undefined;
  return `Its description is over ${LONGEST_DESCRIPTION} characters long.`;
}

function complaintAboutAttachment(attachment: JobAcl | null): string | undefined {
  if (attachment?.JobID && !attachment.Namespace) return 'To attach it to a job, name the namespace too.';
  if (attachment?.Group && !attachment.JobID) return 'To attach it to a group, name the job too.';
  if (attachment?.Task && !attachment.Group) return 'To attach it to a task, name the group too.';
  return undefined;
}

function complaintAboutRules({ Name, Rules }: PolicySpec): string | undefined {
  const errors = readPolicy({ name: Name, text: Rules }).diagnostics.filter(({ severity }) => severity === 'error');
  return errors.map(formatDiagnostic).join('\n') || undefined;
}

function complaintAboutPolicies(state: State, names: readonly string[], held: readonly string[]): string | undefined {
  if (names.length === 0) return 'It needs at least one policy.';
  const known = state.aclPolicies.distinct('key', {});
  const missing = names.find((name) => !known.includes(name) && !held.includes(name));
  return missing === undefined ? undefined : `There is no policy "${missing}".${didYouMean(missing, known)}`;
}
