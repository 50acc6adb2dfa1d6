// Turns Nomad's bare "Permission denied" into what is wrong with the token.

import { UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { AclToken } from '../../model/access/acl.ts';
import type { Endpoint } from './endpoint.ts';
import { type Request, urlOf } from './request.ts';
import { rightFor } from './rights.ts';

export const OWN_TOKEN_ROUTE = '/v1/acl/token/self';

/** Undefined if the cluster would not say. */
type Standing = AclToken | 'unknown' | 'expired' | 'malformed' | undefined;

/** Asked once, since a command may be refused many times and carry on. */
const standings = new WeakMap<Endpoint['options'], Promise<Standing>>();

const FAULTS = {
  unknown: 'The cluster does not know this token. It may be mistyped, deleted, expired, or for another cluster.',
  expired: 'The token has expired.',
  malformed: "The token is neither a secret id, which is a UUID, nor a workload's identity.",
};

export async function explainDenial(
  endpoint: Endpoint,
  request: Request,
  readOwnToken: () => Promise<AclToken>,
): Promise<UserError> {
  const right = rightFor(request) ?? `the right to ${request.method ?? 'GET'} ${urlOf({ path: request.path })}`;
  const denied = (why: string, wanted: string): UserError =>
    // As one message, since that is how a nomadish agent's own explanation arrives.
    new UserError(`Permission denied\n${why}`, { code: 'forbidden', next: tokenAdvice(endpoint, wanted) });
  if (!endpoint.hasToken) return denied(`No token was given. This needs ${right}.`, 'that allows this');
  if (request.path === OWN_TOKEN_ROUTE) return denied(FAULTS.unknown, 'that is valid');

  const asked = standings.get(endpoint.options) ?? readOwnToken().catch(standingIn);
  standings.set(endpoint.options, asked);
  const standing = await asked;
  if (typeof standing === 'string') return denied(FAULTS[standing], 'that is valid');
  return denied(`This needs ${right}.${standing?.AccessorID ? ` ${grantsOf(standing)}` : ''}`, 'that allows this');
}

export function tokenAdvice({ name, context, typed }: Endpoint, wanted: string): string {
  if (typed?.token) return `Give -token a token of ${name} ${wanted}.`;
  return context
    ? `Give the context a token ${wanted} with: nomadish context add -update -token - ${context}`
    : `Set NOMAD_TOKEN to a token of ${name} ${wanted}.`;
}

function standingIn(error: unknown): Standing {
  if (!(error instanceof UserError)) return undefined;
  if (/ACL token expired/.test(error.message)) return 'expired';
  if (/failed to parse signed token/.test(error.message)) return 'malformed';
  return error.code === 'forbidden' || /ACL token not found/.test(error.message) ? 'unknown' : undefined;
}

function grantsOf({ Name, AccessorID, Policies, Roles }: AclToken): string {
  const grants = [
    ...(Policies ?? []).map((name) => `policy "${name}"`),
    ...(Roles ?? []).map((role) => `role "${role.Name}"`),
  ];
  const token = Name ? `"${Name}"` : AccessorID.slice(0, 8);
  return grants.length > 0 ? printable(`Token ${token} has ${grants.join(', ')}.`) : '';
}
