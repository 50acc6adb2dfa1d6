import { UserError } from '../../base/errors.ts';
import { formatDuration, fromTimestamp, type Nanos, SECOND, toTimestamp } from '../../base/time.ts';
import { didYouMean } from '../../base/words.ts';
import {
  type AclToken,
  DEFAULT_TOKEN_LIFETIMES,
  expiryOf,
  type RoleLink,
  type TokenLifetimes,
} from '../../model/access/acl.ts';
import { UNSTORED } from '../../model/record.ts';
import type { State } from '../../state/tables.ts';
import { found } from '../lookups.ts';
import type { Server } from '../server.ts';
import { settingOf } from '../settings.ts';
import type { Transaction } from '../transaction.ts';
import { roleNamed } from './policies.ts';
import { rolesOfToken } from './rights.ts';

const LONGEST_NAME = 256;

/** A token as it is asked for. A role is known by its id, or else by its name. */
export interface TokenRequest extends Pick<AclToken, 'Name' | 'Policies' | 'Roles' | 'Global' | 'ExpirationTime'> {
  readonly Type: string;
  /** Zero for none. `ExpirationTime` comes first. */
  readonly ExpirationTTL: Nanos;
}

export const createToken = (server: Server, request: TokenRequest): Promise<AclToken> =>
  server.write('ACLTokenUpserted', (tx) => addToken(tx, request, server.options.tokenLifetimes));

/** Its secret, expiry and reach stay as they are. */
export const updateToken = (server: Server, accessorId: string, request: TokenRequest): Promise<AclToken> =>
  server.write('ACLTokenUpserted', (tx) => {
    const token = found('ACL token', tx.aclTokens.get(accessorId));
    if (request.Global !== token.Global) throw invalid('Whether it is global cannot change.');
    const isExpiryKept =
      (request.ExpirationTTL === 0 || formatDuration(request.ExpirationTTL) === token.ExpirationTTL) &&
      (request.ExpirationTime === null || expiryOf(request) === expiryOf(token));
    if (!isExpiryKept) throw invalid('Its expiry cannot change. Create another token.');
    return tx.aclTokens.put({ ...token, ...grantsOf(tx, request) });
  });

export const deleteToken = (server: Server, accessorId: string): Promise<void> =>
  server.write('ACLTokenDeleted', (tx) => tx.aclTokens.delete(found('ACL token', tx.aclTokens.get(accessorId))));

/** As the API shows it: its roles have the names of today, and those that were deleted are left out. */
export const withCurrentRoles = (state: State, token: AclToken): AclToken => ({
  ...token,
  Roles: token.Roles && rolesOfToken(state, token).map(({ ID, Name }) => ({ ID, Name })),
});

const OWNERS: TokenRequest = {
  Name: 'Owner Token',
  Type: 'management',
  Policies: null,
  Roles: null,
  Global: true,
  ExpirationTime: null,
  ExpirationTTL: 0,
};

/** The management token that `cluster env` prints. If it was deleted or made a client token, this makes another. */
export const ownerToken = (server: Server): Promise<AclToken> =>
  server.write('ACLTokenUpserted', (tx) => {
    const known = tx.aclTokens.get(settingOf(server, 'ownerAccessorId') ?? '');
    if (known?.Type === 'management') return known;
    const token = addToken(tx, OWNERS);
    tx.settings.put({ ...UNSTORED, Name: 'ownerAccessorId', Value: token.AccessorID });
    return token;
  });

function addToken(tx: Transaction, request: TokenRequest, lifetimes = DEFAULT_TOKEN_LIFETIMES): AclToken {
  const { ExpirationTTL: ttl, ExpirationTime: time } = request;
  const expiry = fromTimestamp(time);
  if (expiry !== undefined) assertLifetime(expiry - tx.now, lifetimes);
  else if (ttl !== 0) assertLifetime(ttl, lifetimes);
  const expiresAt = expiry ?? (ttl === 0 ? undefined : tx.now + ttl);
  return tx.aclTokens.put({
    AccessorID: tx.newId(),
    SecretID: tx.newId(),
    ...grantsOf(tx, request),
    Global: request.Global,
    CreateTime: toTimestamp(tx.now),
    ExpirationTime: expiresAt === undefined ? null : toTimestamp(expiresAt),
    ExpirationTTL: ttl === 0 ? '' : formatDuration(ttl),
    ...UNSTORED,
  });
}

function assertLifetime(lifetime: Nanos, { shortest, longest }: TokenLifetimes): void {
  if (lifetime >= shortest && lifetime <= longest) return;
  const [asked, from, to] = [Math.round(lifetime / SECOND) * SECOND, shortest, longest].map(formatDuration);
  const setting = `token_${lifetime < shortest ? 'min' : 'max'}_expiration_ttl`;
  throw invalid(
    `It would expire in ${asked}, and a token that expires must last from ${from} to ${to}.`,
    `To allow that, set ${setting} in the acl block of the agent's configuration.`,
  );
}

/** As in Nomad, a policy need not exist yet, but a role must. */
function grantsOf(state: State, request: TokenRequest): Pick<AclToken, 'Name' | 'Type' | 'Policies' | 'Roles'> {
  const { Name, Type } = request;
  const policies = [...new Set(request.Policies)];
  const roles = [...new Map(request.Roles?.map((link) => linkTo(state, link)).map((link) => [link.ID, link])).values()];
  const isGranted = policies.length + roles.length > 0;
  if (Name.length > LONGEST_NAME) throw invalid(`Its name is over ${LONGEST_NAME} characters long.`);
  if (Type !== 'client' && Type !== 'management') throw invalid('Its type must be client or management.');
  if (Type === 'client' && !isGranted) throw invalid('A client token needs a policy or a role.');
  if (Type === 'management' && isGranted)
    throw invalid('A management token may do anything, so it takes no policy or role.');
  return { Name, Type, Policies: policies.length > 0 ? policies : null, Roles: roles.length > 0 ? roles : null };
}

function linkTo(state: State, { ID, Name }: RoleLink): RoleLink {
  const role = ID ? state.aclRoles.get(ID) : roleNamed(state, Name);
  if (role) return { ID: role.ID, Name: role.Name };
  throw invalid(`There is no role "${ID || Name}".${didYouMean(ID || Name, state.aclRoles.distinct('name', {}))}`);
}

const invalid = (why: string, next?: string): UserError =>
  new UserError('The token is not valid.', { code: 'invalid', why, next });
