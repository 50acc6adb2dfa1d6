import { claimsOf, expiryOfIdentity, type IdentityRequest, type SignedIdentity } from '../../model/access/identity.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import { type PublicKey, SIGNING_ALGORITHM } from '../../state/signer.ts';
import type { Server } from '../server.ts';

/** A new token at each call. The server keeps none, so none can show in its records. */
export async function signIdentity(
  { signer, options: { clock, newId, oidcIssuer } }: Server,
  allocation: Allocation,
  taskName: string,
  identity: IdentityRequest,
): Promise<SignedIdentity> {
  // A token's time must not run while the key is made.
  await signer.publicKey();
  const claims = claimsOf(allocation, taskName, identity, { id: newId(), now: clock.now(), issuer: oidcIssuer });
  return { token: await signer.sign(claims), expiresAt: expiryOfIdentity(claims) };
}

export const identityKeys = async ({ signer }: Server): Promise<{ keys: PublicKey[] }> => ({
  keys: [await signer.publicKey()],
});

export const openIdConfiguration = (issuer: string): Record<string, string | string[]> => ({
  id_token_signing_alg_values_supported: [SIGNING_ALGORITHM],
  issuer,
  jwks_uri: `${issuer.replace(/\/$/, '')}/.well-known/jwks.json`,
  response_types_supported: ['code'],
  subject_types_supported: ['public'],
});
