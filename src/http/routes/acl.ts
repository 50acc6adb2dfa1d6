import { UserError } from '../../base/errors.ts';
import { isTimestamp, type Timestamp } from '../../base/time.ts';
import { bool, text, textList } from '../../jobspec/kinds.ts';
import {
  type AclPolicy,
  type AclToken,
  ANONYMOUS,
  ANONYMOUS_TOKEN,
  stubOfPolicy,
  stubOfToken,
} from '../../model/access/acl.ts';
import type { Caller } from '../../server/acl/callers.ts';
import { deletePolicy, deleteRole, putPolicy, putRole, roleNamed } from '../../server/acl/policies.ts';
import { policyNamesOf, rolesOfToken } from '../../server/acl/rights.ts';
import {
  createToken,
  deleteToken,
  ownerToken,
  type TokenRequest,
  updateToken,
  withCurrentRoles,
} from '../../server/acl/tokens.ts';
import { found } from '../../server/lookups.ts';
import type { Server, State } from '../../server/server.ts';
import { durationOrText, type JsonFields } from '../json-fields.ts';
import { all, anyCaller, anyone, anyToken, management, type Need, need } from '../needs.ts';
import { byAge, hasPrefix, keyPrefix, readList, readRecord } from '../reads.ts';
import type { ApiRequest } from '../request.ts';
import { done, type Reply, type Route, route } from '../route.ts';

/** The refusal is the same whether or not there is such a record. */
const toRead = (what: string, isOwn: (caller: Caller, id: string, state: State) => boolean): Need =>
  all(
    anyToken,
    need(
      `a management token, or ${what}`,
      ({ caller, id }, { state }) => caller.rights.isManagement || isOwn(caller, id, state),
    ),
  );

const ownPolicyNames = (caller: Caller, state: State): string[] =>
  caller.kind === 'token' ? policyNamesOf(state, caller.token) : caller.policies.map(({ Name }) => Name);

const ownRoles = (caller: Caller, state: State) => (caller.kind === 'token' ? rolesOfToken(state, caller.token) : []);

const toReadPolicy = toRead(
  'one that has this policy',
  (caller, name, state) => name === ANONYMOUS || ownPolicyNames(caller, state).includes(name),
);

const toReadRoleBy = (field: 'ID' | 'Name'): Need =>
  toRead('one that has this role', (caller, id, state) => ownRoles(caller, state).some((role) => role[field] === id));

const toReadToken = toRead(
  'that very token',
  (caller, id) => caller.kind === 'token' && caller.token.AccessorID === id,
);

const listPolicies = readList<AclPolicy>(['aclPolicies'], {
  rows: (request, state) =>
    (request.caller.rights.isManagement ? state.aclPolicies.find() : request.caller.policies).filter(({ Name }) =>
      hasPrefix(Name, request),
    ),
  position: ({ Name }) => Name,
  stub: stubOfPolicy,
});

const listRoles = readList(['aclRoles'], {
  rows: (request, state) =>
    (request.caller.rights.isManagement ? state.aclRoles.find() : ownRoles(request.caller, state)).filter(({ ID }) =>
      hasPrefix(ID, request),
    ),
  position: ({ ID }) => ID,
});

const listTokens = readList(['aclTokens', 'aclRoles'], {
  // The rows are stubs already, so that not even a filter sees a secret.
  rows: (request, state) =>
    state.aclTokens
      .find({ key: keyPrefix(request) })
      .filter(({ Global }) => Global || !request.flag('global'))
      .map((token) => stubOfToken(withCurrentRoles(state, token))),
  position: ({ AccessorID: ID, ...indexes }, request) =>
    request.flag('global') ? ID : byAge({ ...indexes, ID }, request),
});

export const aclRoutes: readonly Route[] = [
  route('PUT /v1/acl/bootstrap', anyone, refuseBootstrap),

  route('GET /v1/acl/policies', anyCaller, listPolicies),
  route('GET /v1/acl/policy/self', anyToken, listPolicies),
  route(
    'GET /v1/acl/policy/:id',
    toReadPolicy,
    readRecord('aclPolicies', ({ id }, state) => found('ACL policy', state.aclPolicies.get(id))),
  ),
  route('PUT /v1/acl/policy/:id', management, writePolicy),
  route('DELETE /v1/acl/policy/:id', management, deleting(deletePolicy)),

  route('GET /v1/acl/roles', anyCaller, listRoles),
  route(
    'GET /v1/acl/role/:id',
    toReadRoleBy('ID'),
    readRecord('aclRoles', ({ id }, state) => found('ACL role', state.aclRoles.get(id))),
  ),
  route(
    'GET /v1/acl/role/name/:id',
    toReadRoleBy('Name'),
    readRecord('aclRoles', ({ id }, state) => found('ACL role', roleNamed(state, id))),
  ),
  route('PUT /v1/acl/role', management, writeRole),
  route('PUT /v1/acl/role/:id', management, writeRole),
  route('DELETE /v1/acl/role/:id', management, deleting(deleteRole)),

  route('GET /v1/acl/tokens', management, listTokens),
  route('GET /v1/acl/token/self', anyToken, readOwnToken),
  route('GET /v1/acl/token/:id', toReadToken, (request, server) => readToken(request.id, request, server)),
  route('PUT /v1/acl/token', management, writeToken),
  route('PUT /v1/acl/token/:id', management, writeToken),
  route('DELETE /v1/acl/token/:id', management, deleting(deleteToken)),
];

/** Tools that set up a cluster look for these words. */
function refuseBootstrap(): never {
  throw new UserError('ACL bootstrap already done', {
    code: 'invalid',
    why: 'This cluster made its management token when it first started.',
    next: 'Its owner can print that with: nomadish cluster env',
  });
}

function readToken(accessorId: string, request: ApiRequest, server: Server): Reply | Promise<Reply> {
  const read = (): AclToken => found('ACL token', server.state.aclTokens.get(accessorId));
  return readRecord('aclTokens', read, (token) => withCurrentRoles(server.state, token))(request, server);
}

async function readOwnToken(request: ApiRequest, server: Server): Promise<Reply> {
  const { caller } = request;
  if (caller.kind === 'anonymous') return { json: ANONYMOUS_TOKEN, index: server.state.aclTokens.index };
  if (caller.kind === 'workload')
    throw new UserError('ACL token not found', {
      code: 'not-found',
      why: "This is a task's identity, which has no record.",
    });
  const { AccessorID } = caller.kind === 'token' ? caller.token : await ownerToken(server);
  return readToken(AccessorID, request, server);
}

function deleting(remove: (server: Server, id: string) => Promise<void>): Route['handle'] {
  return async ({ id }, server) => {
    await remove(server, id);
    return done(server.index);
  };
}

/** The field of the body that names the record. If the path names one too, they must agree. */
function keyIn(body: JsonFields, field: string, { id }: ApiRequest): string {
  const key = body.read(field, text);
  if (!id || id === key) return key;
  throw new UserError(`The path names "${id}", and the body's ${field} "${key}".`, { code: 'invalid' });
}

async function writePolicy(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const attachment = body.object('JobACL');
  const index = await putPolicy(server, {
    Name: keyIn(body, 'Name', request),
    Description: body.read('Description', text),
    Rules: body.read('Rules', text),
    JobACL: attachment
      ? {
          Namespace: attachment.read('Namespace', text),
          JobID: attachment.read('JobID', text),
          Group: attachment.read('Group', text),
          Task: attachment.read('Task', text),
        }
      : null,
  });
  return done(index);
}

async function writeRole(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const role = await putRole(server, {
    ID: keyIn(body, 'ID', request),
    Name: body.read('Name', text),
    Description: body.read('Description', text),
    Policies: body.objects('Policies').map((link) => ({ Name: link.read('Name', text) })),
  });
  return { json: role, index: role.ModifyIndex };
}

async function writeToken(request: ApiRequest, server: Server): Promise<Reply> {
  const body = await request.body();
  const accessorId = keyIn(body, 'AccessorID', request);
  const wanted: TokenRequest = {
    Name: body.read('Name', text),
    Type: body.read('Type', text),
    Policies: body.read('Policies', textList),
    Roles: body.objects('Roles').map((link) => ({ ID: link.read('ID', text), Name: link.read('Name', text) })),
    Global: body.read('Global', bool),
    ExpirationTime: expiryIn(body),
    ExpirationTTL: body.read('ExpirationTTL', durationOrText),
  };
  const token = await (accessorId ? updateToken(server, accessorId, wanted) : createToken(server, wanted));
  return { json: token, index: token.ModifyIndex };
}

/** A time that was passed over would make a token that never expires. */
function expiryIn(body: JsonFields): Timestamp | null {
  const time = body.read('ExpirationTime', text);
  if (body.raw('ExpirationTime') === undefined) return null;
  if (isTimestamp(time)) return time;
  throw new UserError(`ExpirationTime must be a time such as 2030-01-31T12:00:00Z, not "${time}".`, {
    code: 'invalid',
  });
}
