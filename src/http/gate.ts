import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { UserError } from '../base/errors.ts';
import type { Access } from './route.ts';

/** Throws unless a request with these headers may use a route with this access. */
export type Gate = (headers: IncomingHttpHeaders, access: Access) => void;

/** Only the owner can open the socket, so the file system has been the gate. */
export const socketGate: Gate = () => undefined;

/** Other users of the machine can reach a port, and so can any web page in the owner's browser. */
export function networkGate(ownerToken: string, hostNames: readonly string[]): Gate {
  const ownerDigest = digest(ownerToken);
  return (headers, access) => {
    assertNotFromWebPage(headers, hostNames);
    if (access === 'socket') throw refusal("This route is served on the owner's socket only.");
    if (access === 'token' && !timingSafeEqual(digest(tokenIn(headers)), ownerDigest))
      throw refusal('Permission denied');
  };
}

function assertNotFromWebPage({ host = '', origin }: IncomingHttpHeaders, hostNames: readonly string[]): void {
  // A page can point a name of its own at this machine, but cannot make an address its own.
  const name = host
    .replace(/:\d*$/, '')
    .replace(/^\[|]$/g, '')
    .toLowerCase();
  if (!isIP(name) && !hostNames.includes(name))
    throw refusal(`Refused: this agent does not answer to the host name "${name}".`);
  if (origin !== undefined && origin !== `http://${host}`) throw refusal('Refused: the request comes from a web page.');
}

const tokenIn = (headers: IncomingHttpHeaders): string =>
  String(headers['x-nomad-token'] ?? /^bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '').trim();

/** Digests have one length, which a comparison in constant time needs. */
const digest = (token: string): Buffer => createHash('sha256').update(token).digest();

const refusal = (message: string): UserError => new UserError(message, { code: 'forbidden' });
