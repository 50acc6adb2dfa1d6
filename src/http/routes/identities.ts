import { UserError } from '../../base/errors.ts';
import { identityKeys, openIdConfiguration } from '../../server/acl/identities.ts';
import { anyone } from '../needs.ts';
import { type Route, route } from '../route.ts';

/** The key is never rotated, but a cluster that is made anew at the same address has another. */
const KEYS_KEPT_S = 300;

/** What another system needs to trust workload identities. It is all public. */
export const identityRoutes: Route[] = [
  route('GET /.well-known/jwks.json', anyone, async (_request, server) => ({
    json: await identityKeys(server),
    index: server.index,
    headers: { 'Cache-Control': `max-age=${KEYS_KEPT_S}` },
  })),
  route('GET /.well-known/openid-configuration', anyone, (_request, { options: { oidcIssuer } }) => {
    if (oidcIssuer) return { json: openIdConfiguration(oidcIssuer) };
    throw new UserError('OIDC Discovery endpoint disabled', {
      code: 'not-found',
      next: "Set server { oidc_issuer } in the agent's configuration.",
    });
  }),
];
