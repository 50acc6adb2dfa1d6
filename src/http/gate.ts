import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { UserError } from '../base/errors.ts';
import { type Caller, callerOf, OWNER, permissionDenied } from '../server/acl/callers.ts';
import type { Server } from '../server/server.ts';

/** How one listener receives requests. What a caller may then do is for each route to say. */
export interface Gate {
  /** Throws if a request with these headers may not come in, whoever sends it. */
  readonly screen: (headers: IncomingHttpHeaders) => void;
  /** `secret` is empty when no token is presented. */
  readonly identify: (server: Server, secret: string) => Caller;
  readonly isOwnersSocket?: boolean;
}

/** Only the owner can open the socket. An owner who presents a token wants to see what that token may do. */
export const socketGate: Gate = {
  screen: () => {},
  identify: (server, secret) => (secret ? callerOf(server, secret) : OWNER),
  isOwnersSocket: true,
};

/** As in Nomad, a task always has to say who it is: the anonymous policy is not for tasks. */
export const taskGate: Gate = {
  screen: () => {},
  identify(server, secret) {
    if (!secret) throw permissionDenied("The task API needs a token, such as the task's own identity.");
    return callerOf(server, secret);
  },
};

/** Other users of the machine can reach a port, and so can any web page in the owner's browser. */
export const networkGate = (hostNames: readonly string[], scheme: 'http' | 'https' = 'http'): Gate => ({
  screen: refusingWebPages({
    answersTo: (name) => hostNames.includes(name) || hostNames.includes(name.replace(/^[^.]+/, '*')),
    otherwise: 'Use its IP address, or give it that name with advertise { http } in its configuration.',
    scheme,
  }),
  identify: callerOf,
});

interface OwnNames {
  readonly answersTo: (hostName: string) => boolean;
  /** Advice for whoever uses another name. */
  readonly otherwise: string;
  readonly scheme?: 'http' | 'https';
}

export const refusingWebPages =
  ({ answersTo, otherwise, scheme = 'http' }: OwnNames): Gate['screen'] =>
  ({ host = '', origin, 'sec-fetch-site': site }) => {
    // A page can point a name of its own at this machine, but cannot make an address its own.
    const name = host
      .replace(/:\d*$/, '')
      .replace(/^\[|]$/g, '')
      .toLowerCase();
    if (!isIP(name) && !answersTo(name))
      throw refusal(`Refused: this agent does not answer to the host name "${name}".`, otherwise);
    // What a page loads as an image or a script has no Origin.
    const isForeign = site === 'cross-site' || site === 'same-site';
    if (isForeign || (origin !== undefined && origin !== `${scheme}://${host}`))
      throw refusal('Refused: the request comes from a web page.');
  };

const refusal = (message: string, next?: string): UserError => new UserError(message, { code: 'forbidden', next });
