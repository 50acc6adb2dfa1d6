// All that the built-in proxy is told. The agent writes it as JSON and renames it into place; the proxy watches the file.

import { hostAndPort } from '../../base/address.ts';
import type { StringMap } from '../../model/record.ts';

/** A proxy outlives its agent, and so may be handed the plan of a newer one. Raise this if it could not follow it. */
export const PLAN_FORMAT = 1;

export interface ProxyPlan {
  readonly format: typeof PLAN_FORMAT;
  readonly listeners: readonly Listener[];
  /** How long open connections may go on once the proxy is told to end. */
  readonly drainMs: number;
}

export type Listener = TcpListener | MeshListener | HttpListener;

interface Bound {
  /** For the log, such as `upstream db`. */
  readonly name: string;
  readonly bind: Bind;
}

/** An upstream, or an ingress gateway's `tcp` listener. */
export interface TcpListener extends Bound {
  readonly kind: 'tcp';
  readonly destination: Destination;
}

/** Where other proxies come in, and name the service that they want: a sidecar's port, or a terminating gateway's. */
export interface MeshListener extends Bound {
  readonly kind: 'mesh';
  readonly destinations: readonly Destination[];
  /** The service that a caller gets who names none. */
  readonly plain?: string;
}

/** An ingress gateway's listener, or exposed paths. Callers may speak HTTP/1 or HTTP/2. */
export interface HttpListener extends Bound {
  readonly kind: 'http';
  readonly routes: readonly Route[];
}

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

/** `mode` is in octal. */
export type Bind = Endpoint | { readonly path: string; readonly mode?: string };

export interface Route {
  /** Each is a name, `*.suffix`, `prefix.*` or `*`, with or without a port. */
  readonly hosts: readonly string[];
  /** The only path that it serves, if it does not serve all. */
  readonly path?: string;
  /** What the service speaks. */
  readonly protocol: 'http' | 'http2';
  readonly destination: Destination;
  readonly requestHeaders?: HeaderEdits;
  readonly responseHeaders?: HeaderEdits;
}

export interface HeaderEdits {
  readonly add: StringMap;
  readonly set: StringMap;
  readonly remove: readonly string[];
}

export interface Destination {
  readonly service: string;
  /** The healthy ones. */
  readonly targets: readonly Target[];
  readonly connectTimeoutMs: number;
  readonly tls?: TlsOrigin;
}

export interface Target extends Endpoint {
  /** It is another of our proxies, which is greeted before anything is sent. */
  readonly isProxy: boolean;
  /** Its port may be one that an engine publishes, which accepts even while nothing listens behind it. */
  readonly mayBeHollow?: boolean;
  /** Its share of the connections, if not 1. */
  readonly weight?: number;
}

/** The paths are as the proxy's task sees them. */
export interface TlsOrigin {
  readonly caFile: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly sni?: string;
}

export const addressOf = (place: Bind): string => ('path' in place ? place.path : hostAndPort(place));

export function destinationsOf(listener: Listener): readonly Destination[] {
  if (listener.kind === 'tcp') return [listener.destination];
  return listener.kind === 'mesh' ? listener.destinations : listener.routes.map(({ destination }) => destination);
}
