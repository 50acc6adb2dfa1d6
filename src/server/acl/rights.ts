// Which policies apply to whom, and what they come to.

import type { Rule } from '../../acl/capabilities.ts';
import { readPolicy } from '../../acl/read-policy.ts';
import { type Rights, rightsFrom } from '../../acl/rights.ts';
import type { AclPolicy, AclRole, AclToken, JobAcl } from '../../model/access/acl.ts';
import type { State } from '../../state/tables.ts';

/** A name with no policy grants nothing, and takes nothing from the others. */
export const policiesNamed = (state: State, names: readonly string[]): AclPolicy[] =>
  [...new Set(names)].flatMap((name) => state.aclPolicies.get(name) ?? []);

/** Those that still exist. */
export const rolesOfToken = (state: State, { Roles }: Pick<AclToken, 'Roles'>): AclRole[] =>
  (Roles ?? []).flatMap(({ ID }) => state.aclRoles.get(ID) ?? []);

/** Its own and its roles', whether or not they exist. */
export function policyNamesOf(state: State, token: AclToken): string[] {
  const throughRoles = rolesOfToken(state, token).flatMap(({ Policies }) => Policies.map(({ Name }) => Name));
  return [...(token.Policies ?? []), ...throughRoles];
}

export const policiesOfToken = (state: State, token: AclToken): AclPolicy[] =>
  policiesNamed(state, policyNamesOf(state, token));

export const policiesAttachedTo = (state: State, workload: JobAcl): AclPolicy[] =>
  state.aclPolicies
    .find({ namespace: workload.Namespace })
    .filter(
      ({ JobACL }) =>
        JobACL && (['JobID', 'Group', 'Task'] as const).every((part) => ['', workload[part]].includes(JobACL[part])),
    );

/** A record never changes, so a policy is read once for as long as it is in use, and this cannot go stale. */
const rulesByPolicy = new WeakMap<AclPolicy, readonly Rule[]>();

function rulesOf(policy: AclPolicy): readonly Rule[] {
  const rules = rulesByPolicy.get(policy) ?? readPolicy({ name: policy.Name, text: policy.Rules }).rules;
  rulesByPolicy.set(policy, rules);
  return rules;
}

export const rightsOf = (policies: readonly AclPolicy[], workload?: JobAcl): Rights =>
  rightsFrom(policies.flatMap(rulesOf), workload);
