import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { messageOf, systemCodeOf } from '../../../base/errors.ts';
import type { Destination, Target } from '../plan.ts';
import { ACCEPTED, meshLine, readMeshLine } from './greeting.ts';
import { SOCKET_OPTIONS } from './limits.ts';
import { peek } from './opening.ts';

/** The service has been sent nothing, so another instance may be tried. */
export class Unreached extends Error {}

const CAUSES: Readonly<Record<string, string>> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: 'connection reset',
  EHOSTUNREACH: 'no route to host',
  ENETUNREACH: 'no route to host',
  EADDRINUSE: 'the address is in use',
  EADDRNOTAVAIL: 'the address is not available here',
};

export const causeOf = (error: unknown): string => CAUSES[systemCodeOf(error) ?? ''] ?? messageOf(error).trim();

/** Resolves once the service itself has accepted. */
export async function dial(target: Target, destination: Destination): Promise<Socket> {
  const { host, port, isProxy, mayBeHollow } = target;
  const { service, tls, connectTimeoutMs } = destination;
  let socket: Socket | undefined;
  const timer = setTimeout(() => socket?.destroy(new Error(`no answer in ${connectTimeoutMs} ms`)), connectTimeoutMs);
  try {
    const options = { ...SOCKET_OPTIONS, host, port };
    socket = tls ? (await import('./tls.ts')).connectSecurely(options, tls) : connect(options);
    // Whoever uses the socket learns of a failure when it closes.
    socket.on('error', () => {});
    await once(socket, tls ? 'secureConnect' : 'connect');
    if (isProxy) await greet(socket, service);
    else if (mayBeHollow && !tls && !proven.has(target)) await prove(socket, target, connectTimeoutMs);
    return socket;
  } catch (error) {
    socket?.destroy();
    throw new Unreached(causeOf(error));
  } finally {
    clearTimeout(timer);
  }
}

/** A published port with nothing behind it hangs up at once. One that is still there after this long has a service. */
const PROOF_MS = 250;

/** Targets last as long as their plan does. */
const proven = new WeakSet<Target>();

async function prove(socket: Socket, target: Target, connectTimeoutMs: number): Promise<void> {
  const { length } = await peek(socket, () => true, Math.min(PROOF_MS, connectTimeoutMs / 2));
  if (length === 0 && !socket.readable) throw socket.errored ?? new Error('closed at once');
  proven.add(target);
}

async function greet(socket: Socket, service: string): Promise<void> {
  socket.write(meshLine(service));
  const answer = await readMeshLine(socket);
  if (answer === ACCEPTED) return;
  if (answer !== undefined) throw new Error(`its proxy says: ${answer}`);
  throw socket.errored ?? new Error(socket.bytesRead > 0 ? 'what answers is no proxy' : 'closed without an answer');
}
