import { UserError } from '../base/errors.ts';
import { didYouMean, printable } from '../base/words.ts';
import type { AclPolicy, AclRole, AclToken, PolicyStub, RoleLink, TokenStub } from '../model/access/acl.ts';
import { shortId } from '../model/record.ts';
import { type Api, route } from './api/api.ts';
import { hint } from './api/hint.ts';
import { onlyOne, unknown } from './lookup/choose.ts';
import { isWholeId } from './lookup/id-prefix.ts';
import type { Match } from './lookup/resolve.ts';

/** Those that the token may see: all, or its own. */
export const listPolicies = async (api: Api): Promise<PolicyStub[]> =>
  (await api.get<PolicyStub[] | null>('/v1/acl/policies')) ?? [];

export const readPolicyNamed = (api: Api, name: string): Promise<AclPolicy> => api.get(route`/v1/acl/policy/${name}`);

/** A sentence for each name that no policy has. */
export async function missingPolicies(api: Api, wanted: readonly string[]): Promise<string[]> {
  const names = wanted.length > 0 ? (await listPolicies(api)).map(({ Name }) => Name) : [];
  return wanted
    .filter((name) => !names.includes(name))
    .map((name) => printable(`There is no policy "${name}".${didYouMean(name, names)}`));
}

export const listRoles = async (api: Api): Promise<AclRole[]> =>
  (await api.get<AclRole[] | null>('/v1/acl/roles')) ?? [];

/** The role with this id or name, or else the only one whose id begins so. */
export async function resolveRole(api: Api, wanted: string): Promise<Match<AclRole>> {
  return pick(api, 'role', wanted, await listRoles(api), ({ ID }) => ID);
}

/** The token with this accessor id or name, or else the only one whose accessor id begins so. */
export async function resolveToken(api: Api, wanted: string): Promise<Match<AclToken>> {
  const read = (accessorId: string): Promise<AclToken> => api.get(route`/v1/acl/token/${accessorId}`);
  // A client token may read itself, but not the list.
  if (isWholeId(wanted)) return { record: await read(wanted).catch(explainMissingToken), isExact: true };
  const tokens = (await api.get<TokenStub[] | null>('/v1/acl/tokens')) ?? [];
  const { record, isExact } = pick(api, 'token', wanted, tokens, ({ AccessorID }) => AccessorID);
  return { record: await read(record.AccessorID), isExact };
}

/** It does not repeat the id, which may well be a secret. */
function explainMissingToken(cause: unknown): never {
  if (!(cause instanceof UserError && cause.code === 'not-found')) throw cause;
  throw new UserError('No token has that accessor id.', {
    code: 'not-found',
    next: 'If it is a secret, "nomadish acl token self -token SECRET" shows the accessor id.',
    cause,
  });
}

function pick<Row extends { readonly Name: string }>(
  api: Api,
  noun: string,
  wanted: string,
  rows: readonly Row[],
  idOf: (row: Row) => string,
): Match<Row> {
  const exact = rows.filter((row) => wanted && [idOf(row), row.Name].includes(wanted));
  const begun = rows.filter((row) => wanted && idOf(row).startsWith(wanted.toLowerCase()));
  const describe = (row: Row): string => `${shortId(idOf(row))}  ${row.Name}`;
  const record = onlyOne(exact.length > 0 ? exact : begun, { noun, wanted, describe });
  if (record) return { record, isExact: exact.length > 0 };
  const names = rows.map(({ Name }) => Name);
  throw unknown(noun, wanted, names, `List the ${noun}s with: ${hint(api, `acl ${noun} list`)}`);
}

export const roleLinks = (ids: readonly string[] = [], names: readonly string[] = []): Partial<RoleLink>[] => [
  ...ids.map((ID) => ({ ID })),
  ...names.map((Name) => ({ Name })),
];
