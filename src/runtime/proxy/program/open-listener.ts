import { once } from 'node:events';
import { chmodSync, lstatSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { addressOf, type Bind, type Listener } from '../plan.ts';
import { causeOf, Unreached } from './dial.ts';
import type { Handler, Surroundings } from './handler.ts';
import { atLimit, SOCKET_OPTIONS } from './limits.ts';
import { prefixed } from './log.ts';
import { meshHandler } from './mesh-handler.ts';
import { reset } from './relay.ts';
import { tcpHandler } from './tcp-handler.ts';

const BACKLOG = 4096;

export interface OpenListener {
  readonly kind: Listener['kind'];
  update(listener: Listener): void;
  /** Stops listening at once, and resolves when the last connection has ended. */
  drain(): Promise<void>;
  /** Ends its connections, and says how many there were. */
  cut(): number;
}

export async function openListener(listener: Listener, surroundings: Surroundings): Promise<OpenListener> {
  const { kind, name, bind } = listener;
  const { limits, load } = surroundings;
  const log = prefixed(surroundings.log, name);
  const handler = await handlerFor(listener, { ...surroundings, log });
  const callers = new Set<Socket>();
  const server = createServer(SOCKET_OPTIONS, (caller) => {
    caller.on('error', () => {});
    if (load.connections >= limits.maxConnections) {
      log.warn(`turned a caller away: ${atLimit(limits.maxConnections, 'connections')}`);
      return reset(caller);
    }
    load.connections += 1;
    callers.add(caller);
    caller.on('close', () => {
      load.connections -= 1;
      callers.delete(caller);
    });
    handler.accept(caller).catch((error) => {
      if (!(error instanceof Unreached)) log.warn(`dropped a connection: ${causeOf(error)}`);
      reset(caller);
    });
  });
  try {
    await listen(server, bind);
  } catch (error) {
    server.close();
    throw new Error(`Cannot listen on ${addressOf(bind)} for ${name}: ${causeOf(error)}.`);
  }
  server.on('error', (error) => log.warn(`cannot accept a connection: ${causeOf(error)}`));
  const bound = 'path' in bind ? bind : { ...bind, port: (server.address() as AddressInfo).port };
  log.info(`listening on ${addressOf(bound)}`);
  return {
    kind,
    update: (next) => handler.update(next),
    drain: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        handler.drain?.();
      }),
    cut() {
      const open = [...callers].filter(({ destroyed }) => !destroyed);
      for (const caller of open) reset(caller);
      return open.length;
    },
  };
}

async function handlerFor(listener: Listener, surroundings: Surroundings): Promise<Handler> {
  if (listener.kind === 'tcp') return tcpHandler(listener, surroundings);
  if (listener.kind === 'mesh') return meshHandler(listener, surroundings);
  return (await import('./http/http-handler.ts')).httpHandler(listener, surroundings);
}

async function listen(server: Server, bind: Bind): Promise<void> {
  if (!('path' in bind)) {
    // An IPv6 address must leave the same port free for an IPv4 one.
    await once(server.listen({ ...bind, backlog: BACKLOG, ipv6Only: true }), 'listening');
    return;
  }
  const { path, mode } = bind;
  if (mode && !/^[0-7]{3,4}$/.test(mode))
    throw new Error(`local_bind_socket_mode "${mode}" is not in octal, as "0660" is`);
  // A proxy that was killed has left its socket behind.
  if (lstatSync(path, { throwIfNoEntry: false })?.isSocket()) rmSync(path);
  await once(server.listen({ path, backlog: BACKLOG }), 'listening');
  if (mode) chmodSync(path, mode);
}
