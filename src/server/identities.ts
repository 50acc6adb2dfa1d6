import type { Allocation } from '../model/allocation.ts';
import { claimsOf, expiryOf, type IdentityRequest, type SignedIdentity } from '../model/identity.ts';
import type { Server } from './server.ts';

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
  return { token: await signer.sign(claims), expiresAt: expiryOf(claims) };
}
