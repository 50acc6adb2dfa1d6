import { readFileSync, statSync } from 'node:fs';
import { isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect, createSecureContext, type SecureContext } from 'node:tls';
import type { Endpoint, TlsOrigin } from '../plan.ts';

const contexts = new WeakMap<TlsOrigin, { readonly stamp: string; readonly context: SecureContext }>();

/** As in Consul, the certificate must come of the authority, and bear a certain name only if `sni` gives one. */
export function connectSecurely(options: Endpoint, origin: TlsOrigin): Socket {
  const { sni } = origin;
  return connect({
    ...options,
    secureContext: contextFor(origin),
    ...(sni && !isIP(sni) && { servername: sni }),
    checkServerIdentity: (_, certificate) => (sni ? checkServerIdentity(sni, certificate) : undefined),
  }).setNoDelay();
}

/** Made anew when a file changes, as it does when a template renews a certificate. */
function contextFor(origin: TlsOrigin): SecureContext {
  const files = [origin.caFile, origin.certFile, origin.keyFile];
  const stamp = files.map((file) => file && statSync(file).ctimeMs).join();
  const known = contexts.get(origin);
  if (known?.stamp === stamp) return known.context;
  const [ca, cert, key] = files.map((file) => file && readFileSync(file));
  const context = createSecureContext({ ca, cert, key });
  contexts.set(origin, { stamp, context });
  return context;
}
