import { Readable } from 'node:stream';
import type { Route } from '../../plan.ts';
import type { Balancer, Patience } from '../balancer.ts';
import { causeOf, Unreached } from '../dial.ts';
import { edited } from './headers.ts';
import { type Answer, type Client, Refused, type Request } from './message.ts';

const IDEMPOTENT = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE', 'PUT', 'DELETE']);

/** The request itself may be what brings instances down. */
const MAX_REPLAYS = 2;

export interface Way {
  readonly route: Route;
  readonly balancer: Balancer;
  readonly client: Client;
  readonly patience: Patience;
}

/** Sends a request on. Once it may have been acted on, it is sent again only if it is idempotent and has no body. */
export async function forward(asked: Request, { route, balancer, client, patience }: Way): Promise<Answer> {
  const headers = edited({ 'x-forwarded-proto': 'http', ...asked.headers }, route.requestHeaders, asked);
  const request = { ...asked, headers };
  const isReplayable = IDEMPOTENT.has(request.method) && !request.body;
  const isWanted = (): boolean => !request.abandoned.aborted;
  for (let replays = 0; ; replays += 1) {
    // Only a new connection shows that the instance is still there.
    const mayReuse = isReplayable && replays === 0;
    const link = await balancer
      .reach(
        async (target, destination) => ({ target, send: await client(request, { target, destination, mayReuse }) }),
        patience,
        isWanted,
      )
      .catch((error) => (error instanceof Unreached ? error : Promise.reject(error)));
    if (link instanceof Unreached) return ownAnswer(request, 503, link.message);
    try {
      const answer = await link.send();
      return { ...answer, headers: edited(answer.headers, route.responseHeaders, request) };
    } catch (error) {
      const failure = isWanted() ? balancer.blame(link.target, causeOf(error)) : 'the caller has left';
      const isRefused = error instanceof Refused;
      if ((isReplayable || (isRefused && !request.body)) && replays < MAX_REPLAYS) continue;
      return { ...ownAnswer(request, 502, failure), isRefused };
    }
  }
}

const GRPC_UNIMPLEMENTED = '12';
const GRPC_UNAVAILABLE = '14';

/** The proxy's own, in the form that the caller can show. */
export function ownAnswer({ headers }: Request, status: number, reason: string): Answer {
  if (/^application\/grpc($|[+;])/.test(String(headers['content-type']))) {
    const outcome = {
      'content-type': 'application/grpc',
      'grpc-status': status === 404 ? GRPC_UNIMPLEMENTED : GRPC_UNAVAILABLE,
      'grpc-message': reason.replace(/[^ -$&-~]/gu, encodeURIComponent),
    };
    return { status: 200, headers: outcome, body: undefined };
  }
  const text = Buffer.from(`${reason}\n`);
  return {
    status,
    headers: { 'content-type': 'text/plain; charset=utf-8', 'content-length': String(text.length) },
    body: { stream: Readable.from([text]), trailers: () => ({}), isWhole: () => true },
  };
}
