// The one place where a route's need is enforced.

import { permissionDenied, watchCaller } from '../server/acl/callers.ts';
import type { Server } from '../server/server.ts';
import { anyone, type Need } from './needs.ts';
import type { ApiRequest } from './request.ts';
import type { Route } from './route.ts';

/**
 * Resolves if the route may run. A read can last, so it is judged again whenever its caller's rights may have changed,
 * and `cutOff` is told if they no longer do.
 */
export async function admit(
  { method, need, largestBodyMb }: Route,
  request: ApiRequest,
  server: Server,
  cutOff: (refusal: unknown) => void,
): Promise<void> {
  if (need === anyone) return;
  demand(need, request, server);
  if (method === 'GET') return keepJudging(need, request, server, cutOff);
  // A body can be held back until its token is no more, so the caller is judged again once it is here.
  await request.bodyBytes(largestBodyMb);
  request.forgetCaller();
  demand(need, request, server);
  if (need.given) demand(need.given(await request.body(), request, server), request, server);
}

function demand(need: Need, request: ApiRequest, server: Server): void {
  const lack = need.lack(request, server);
  if (lack === undefined) return;
  throw permissionDenied(`${request.caller.kind === 'anonymous' ? 'No token was given. ' : ''}This needs ${lack}.`);
}

function keepJudging(need: Need, request: ApiRequest, server: Server, cutOff: (refusal: unknown) => void): void {
  if (request.caller.kind === 'owner' || request.signal.aborted) return;
  const stop = watchCaller(server, request.caller, () => {
    try {
      request.forgetCaller();
      demand(need, request, server);
    } catch (refusal) {
      cutOff(refusal);
    }
  });
  request.signal.addEventListener('abort', stop);
}
