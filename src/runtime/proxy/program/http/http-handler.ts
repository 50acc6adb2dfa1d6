import type { HttpListener, Route } from '../../plan.ts';
import { type Balancer, rebalanced } from '../balancer.ts';
import { causeOf } from '../dial.ts';
import type { Handler, Surroundings } from '../handler.ts';
import { atLimit } from '../limits.ts';
import { mayStartWith, peek } from '../opening.ts';
import { forward, ownAnswer } from './forward.ts';
import { http1Client } from './http1-client.ts';
import { http1Front } from './http1-front.ts';
import type { Client, Front, Serve } from './message.ts';
import { routeFor } from './routing.ts';

const HTTP2_PREFACE = Buffer.from('PRI * HTTP/2.0');
const MAX_LOST_ROUTES = 256;

const keyOf = ({ destination, path }: Route): string => `${destination.service} ${path ?? ''}`;

export function httpHandler(first: HttpListener, surroundings: Surroundings): Handler<HttpListener> {
  const { log, limits, load } = surroundings;
  let routes: readonly Route[] = [];
  let balancers = new Map<string, Balancer>();

  function update(listener: HttpListener): void {
    // A `*` loses its route to a service between the last old instance and the first new one. Callers are held then.
    const planned = new Set(listener.routes.map(keyOf));
    const lost = routes.filter((route) => !planned.has(keyOf(route))).slice(0, MAX_LOST_ROUTES);
    routes = [
      ...listener.routes,
      ...lost.map((route) => ({ ...route, destination: { ...route.destination, targets: [] } })),
    ];
    balancers = rebalanced(balancers, new Map(routes.map((route) => [keyOf(route), route.destination])), log);
  }

  const serve: Serve = async (request) => {
    const host = String(request.headers.host ?? '');
    const route = routeFor(routes, host, request.path);
    const balancer = route && balancers.get(keyOf(route));
    if (!route || !balancer) {
      const isByPath = routes.some(({ path }) => path !== undefined);
      return ownAnswer(request, 404, isByPath ? 'this path is not exposed' : `no service has the host "${host}"`);
    }
    if (load.requests >= limits.maxRequests) {
      const reason = atLimit(limits.maxRequests, 'requests');
      log.warn(`turned a caller away: ${reason}`);
      return ownAnswer(request, 503, reason);
    }
    load.requests += 1;
    try {
      const client = route.protocol === 'http' ? http1Client : await http2Client();
      return await forward(request, { route, balancer, client, patience: limits });
    } catch (error) {
      const failure = `cannot pass a request to ${route.destination.service}: ${causeOf(error)}`;
      log.warn(failure);
      return ownAnswer(request, 502, failure);
    } finally {
      load.requests -= 1;
    }
  };

  const http1 = http1Front(serve, surroundings);
  let http2: Promise<Front> | undefined;
  update(first);
  return {
    update,
    async accept(caller) {
      const isDecided = (bytes: Buffer) => bytes.length >= HTTP2_PREFACE.length || !mayStartWith(bytes, HTTP2_PREFACE);
      const opening = await peek(caller, isDecided, limits.idleMs);
      if (!isDecided(opening)) return void caller.destroy();
      if (!mayStartWith(opening, HTTP2_PREFACE)) return http1.accept(caller);
      http2 ??= import('./http2-front.ts').then(({ http2Front }) => http2Front(serve, surroundings));
      (await http2).accept(caller);
    },
    drain() {
      http1.drain();
      void http2?.then((front) => front.drain());
    },
  };
}

const http2Client = async (): Promise<Client> => (await import('./http2-client.ts')).http2Client;
