import { once } from 'node:events';
import { Agent, type ClientRequestArgs, request as httpRequest } from 'node:http';
import type { Duplex } from 'node:stream';
import { addressOf, type Destination, type Target } from '../../plan.ts';
import { dial } from '../dial.ts';
import { endToEnd, WEB_SOCKET } from './headers.ts';
import { bodyOf, send } from './http1-body.ts';
import { type Answer, type Client, KEEP_CONNECTION_MS, MAX_HEADER_BYTES } from './message.ts';

interface Dialling extends ClientRequestArgs {
  readonly target: Target;
  readonly destination: Destination;
}

class MeshAgent extends Agent {
  /** A terminating gateway leads to several services, and each connection to one. */
  override getName({ target, destination }: Dialling): string {
    return `${destination.service} ${addressOf(target)}`;
  }

  override createConnection({ target, destination }: Dialling, done?: (error: Error | null, socket: Duplex) => void) {
    dial(target, destination).then(
      (socket) => done?.(null, Object.assign(socket, { allowHalfOpen: false })),
      done as (error: Error) => void,
    );
    return undefined;
  }
}

const reusing = new MeshAgent({ keepAlive: true, timeout: KEEP_CONNECTION_MS });
const fresh = new MeshAgent();

export const http1Client: Client = async (request, { target, destination, mayReuse }) => {
  const { method, path, headers, body, isWebSocket, abandoned } = request;
  // Node would send the body of a GET or DELETE with nothing to mark its end.
  const framing = body && !headers['content-length'] && { 'transfer-encoding': 'chunked' };
  const options: Dialling = {
    target,
    destination,
    agent: mayReuse && !isWebSocket ? reusing : fresh,
    method,
    path,
    headers: { ...headers, ...framing, ...(isWebSocket && WEB_SOCKET) },
    maxHeaderSize: MAX_HEADER_BYTES,
    signal: abandoned,
  };
  const outgoing = httpRequest(options);
  const answer = new Promise<Answer>((resolve, reject) => {
    outgoing.on('error', reject).on('close', () => reject(new Error('closed without an answer')));
    outgoing.on('response', (message) =>
      resolve({ status: message.statusCode ?? 502, headers: endToEnd(message.headers), body: bodyOf(message) }),
    );
    if (!isWebSocket) return;
    outgoing.on('upgrade', (message, tunnel, head) => {
      tunnel.unshift(head);
      tunnel.allowHalfOpen = true;
      resolve({ status: 101, headers: endToEnd(message.headers), body: undefined, tunnel });
    });
  });
  await Promise.race([answer, once(outgoing, 'socket')]);
  return () => {
    send(body, outgoing);
    return answer;
  };
};
