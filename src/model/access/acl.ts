import { fromTimestamp, HOUR, MINUTE, type Nanos, NEVER, type Timestamp } from '../../base/time.ts';
import { type Indexed, type JobKey, UNSTORED } from '../record.ts';

/** The `AccessorID` of what a cluster without ACLs gives as the caller's token. */
export const ACLS_DISABLED = 'acls-disabled';

/** The policy that applies to a request with no token. */
export const ANONYMOUS = 'anonymous';

/** The tasks that a policy is attached to. A part that is empty stands for all. */
export interface JobAcl extends JobKey {
  readonly Group: string;
  readonly Task: string;
}

export interface PolicySpec {
  readonly Name: string;
  readonly Description: string;
  /** HCL or JSON, as it was written. */
  readonly Rules: string;
  readonly JobACL: JobAcl | null;
}

export interface AclPolicy extends PolicySpec, Indexed {}

export interface AclRole extends Indexed {
  readonly ID: string;
  readonly Name: string;
  readonly Description: string;
  readonly Policies: readonly { readonly Name: string }[];
}

export interface RoleLink {
  readonly ID: string;
  readonly Name: string;
}

export type TokenType = 'client' | 'management';

/** A row of a token list: all but the secret. */
export interface TokenStub extends Indexed {
  readonly AccessorID: string;
  readonly Name: string;
  readonly Type: TokenType;
  readonly Policies: readonly string[] | null;
  readonly Roles: readonly RoleLink[] | null;
  readonly Global: boolean;
  readonly CreateTime: Timestamp;
  readonly ExpirationTime: Timestamp | null;
}

export interface AclToken extends TokenStub {
  readonly SecretID: string;
  /** As Go writes a duration, or empty. */
  readonly ExpirationTTL: string;
}

/** What a request with no token is told that it has. */
export const ANONYMOUS_TOKEN: AclToken = {
  ...UNSTORED,
  AccessorID: ANONYMOUS,
  SecretID: '',
  Name: 'Anonymous Token',
  Type: 'client',
  Policies: [ANONYMOUS],
  Roles: null,
  Global: false,
  CreateTime: NEVER,
  ExpirationTime: null,
  ExpirationTTL: '',
};

/** Undefined for a token that never expires. */
export const expiryOf = ({ ExpirationTime }: Pick<TokenStub, 'ExpirationTime'>): Nanos | undefined =>
  fromTimestamp(ExpirationTime);

export const hasExpired = (token: Pick<TokenStub, 'ExpirationTime'>, now: Nanos): boolean =>
  (expiryOf(token) ?? Number.POSITIVE_INFINITY) <= now;

/** How far ahead a new token's expiry may lie. */
export interface TokenLifetimes {
  readonly shortest: Nanos;
  readonly longest: Nanos;
}

export const DEFAULT_TOKEN_LIFETIMES: TokenLifetimes = { shortest: MINUTE, longest: 24 * HOUR };

export const stubOfToken = ({ SecretID, ExpirationTTL, ...stub }: AclToken): TokenStub => stub;

export type PolicyStub = Omit<AclPolicy, 'Rules'>;

export const stubOfPolicy = ({ Rules, ...stub }: AclPolicy): PolicyStub => stub;

/** Whether a list may leave something out for its holder. Without ACLs, nothing is. */
export const isClientToken = (token: AclToken | null): boolean =>
  token?.Type === 'client' && token.AccessorID !== ACLS_DISABLED;
