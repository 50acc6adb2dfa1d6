// What `acl { enabled = false }` changes. Tasks still need their identities, and the owner's socket stays as it is.

import { UserError } from '../base/errors.ts';
import { NEVER } from '../base/time.ts';
import { ACLS_DISABLED } from '../model/access/acl.ts';
import { OWNER } from '../server/acl/callers.ts';
import type { Gate } from './gate.ts';
import type { Route } from './route.ts';

/** As in Nomad, a token is not even looked at. */
export const withoutTokens = (gate: Gate): Gate => ({ ...gate, identify: () => OWNER });

/** By this, Nomad's clients learn that they need no token. */
const STAND_IN_TOKEN = {
  AccessorID: ACLS_DISABLED,
  SecretID: '',
  Name: 'ACLs disabled token',
  Type: 'client',
  Policies: null,
  Roles: null,
  Global: false,
  Hash: null,
  CreateTime: NEVER,
  ExpirationTime: null,
  ExpirationTTL: '',
  CreateIndex: 0,
  ModifyIndex: 0,
};

/** A token that anyone could read or make now would still be good when ACLs are on again. */
export function withAclsOff(route: Route): Route {
  if (!route.path.startsWith('/v1/acl/')) return route;
  const handle: Route['handle'] = (request, server) => {
    if (request.isOnSocket) return route.handle(request, server);
    if (route.method === 'GET' && route.path === '/v1/acl/token/self') return { json: STAND_IN_TOKEN };
    throw new UserError('ACL support disabled', { code: 'invalid' });
  };
  return { ...route, handle };
}
