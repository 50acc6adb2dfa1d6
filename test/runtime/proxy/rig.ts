// Proxies in this process, and services for them to reach, all on loopback.

import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener, type RequestOptions, request } from 'node:http';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import {
  type Destination,
  type Listener,
  PLAN_FORMAT,
  type ProxyPlan,
  type Route,
  type Target,
} from '../../../src/runtime/proxy/plan.ts';
import { LIMITS, type Limits } from '../../../src/runtime/proxy/program/limits.ts';
import { MeshProxy } from '../../../src/runtime/proxy/program/proxy.ts';

export const host = '127.0.0.1';
const bind = { host, port: 0 };

export const planOf = (...listeners: Listener[]): ProxyPlan => ({ format: PLAN_FORMAT, listeners, drainMs: 0 });

export const to = (service: string, ...targets: Target[]): Destination => ({
  service,
  targets,
  connectTimeoutMs: 20_000,
});

export const upstream = (destination: Destination): Listener => ({ kind: 'tcp', name: 'upstream', bind, destination });

export const terminating = (...destinations: Destination[]): Listener => ({
  kind: 'mesh',
  name: 'gateway',
  bind,
  destinations,
});

export const sidecar = (local: Destination): Listener => ({
  kind: 'mesh',
  name: 'inbound',
  bind,
  destinations: [local],
  plain: local.service,
});

export const ingress = (...routes: (Partial<Route> & Pick<Route, 'destination'>)[]): Listener => ({
  kind: 'http',
  name: 'ingress',
  bind,
  routes: routes.map((route) => ({ hosts: ['*'], protocol: 'http', ...route })),
});

/** It is its own `Target`. Callers are held for long unless a test says otherwise. */
export async function startProxy(listener: Listener, limits: Partial<Limits> = {}) {
  let current = listener;
  const lines: string[] = [];
  const note = (line: string) => void lines.push(line);
  const proxy = new MeshProxy({ info: note, warn: note }, { ...LIMITS, holdMs: 20_000, gapMs: 0, ...limits });
  onTestFinished(() => proxy.close());
  await proxy.follow(planOf(listener));
  return {
    host,
    port: Number(/listening on .*:(\d+)/.exec(lines.join('\n'))?.[1]),
    isProxy: true,
    lines,
    follow(next: Listener) {
      current = next;
      return proxy.follow(planOf(next));
    },
    async close(drainMs = 0) {
      await proxy.follow({ ...planOf(current), drainMs });
      await proxy.close();
    },
  };
}

/** It too is its own `Target`. */
export async function serve(server: Server) {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  const kill = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(kill);
  await once(server.listen(0, host), 'listening');
  return { host, port: (server.address() as AddressInfo).port, isProxy: false, sockets, kill };
}

/** A port that refuses. It is the near end of an open connection, so no other test can come to listen on it. */
export async function nobody(): Promise<Target> {
  const socket = connect({ host, port: (await tcpService(() => {})).port, localAddress: host }).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  return { host, port: socket.localPort ?? 0, isProxy: false };
}

export const tcpService = (onCaller: (socket: Socket) => void) =>
  serve(createServer({ allowHalfOpen: true }, onCaller));

/** Answers, with its name and all that it was told, only when the caller has finished. */
export const echoService = (name: string) =>
  tcpService((socket) => {
    let heard = '';
    socket.on('data', (chunk) => (heard += chunk)).on('end', () => socket.end(`${name} heard ${heard}`));
  });

export const httpService = (listener: RequestListener) => serve(createHttpServer(listener));

export function call({ port }: { port: number }): Socket {
  const socket = connect({ host, port, allowHalfOpen: true }).on('error', () => {});
  onTestFinished(() => void socket.destroy());
  return socket;
}

export const say = (place: { port: number }, words: string): Promise<string> => text(call(place).end(words));

export async function ask({ port }: { port: number }, { body, ...options }: RequestOptions & { body?: string } = {}) {
  const [answer] = await once(request({ host, port, agent: false, ...options }).end(body), 'response');
  return { status: answer.statusCode, headers: answer.headers, body: await text(answer) };
}
