// Passing a question on to other servers. Both ways, the bytes are left as they are.

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, isIPv6, type NetConnectOpts } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { DNS_PORT } from '../../model/services/dns-relay.ts';
import { CODES, codeOf, isReplyTo, refusalOf, type Transport } from './messages.ts';
import { framed, messagesIn } from './streams.ts';

/** Resolvers give a server five seconds, and should hear of a failure before that. */
const LONGEST_WAIT_MS = 4500;
/** How long a server has to itself, before the next is asked too. */
const HEAD_START_MS = 2000;
/** This also ends a circle of servers that forward to each other. */
export const MAX_QUESTIONS_UNDER_WAY = 512;

/** Asks one server, and rejects if it cannot be reached or `over` aborts. */
export type Upstream = (message: Buffer, transport: Transport, over: AbortSignal) => Promise<Buffer>;

export const serverAt =
  (host: string, port = DNS_PORT): Upstream =>
  (message, transport, over) =>
    transport === 'udp' ? askByDatagram(host, port, message, over) : askByStream({ host, port }, message, over);

/** A socket for each question gives it a port that nobody can guess, and tells at once of a server that is not there. */
async function askByDatagram(host: string, port: number, message: Buffer, signal: AbortSignal): Promise<Buffer> {
  const socket = createSocket({ type: isIPv6(host) ? 'udp6' : 'udp4', signal });
  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('close', () => reject(signal.reason));
    socket.on('message', (reply) => isReplyTo(message, reply) && resolve(reply));
    socket.on('connect', () => socket.send(message, (error) => error && reject(error))).connect(port, host);
  });
}

export async function askByStream(where: NetConnectOpts, message: Buffer, over: AbortSignal): Promise<Buffer> {
  const socket = addAbortSignal(over, connect(where)).on('error', () => {});
  await once(socket, 'connect');
  socket.write(framed(message));
  for await (const reply of messagesIn(socket)) return reply;
  throw new Error('the server hung up');
}

export class Forwarder {
  #underWay = 0;

  /** The first real answer, or else the last refusal, or else a failure of our own. */
  async ask(upstreams: readonly Upstream[], message: Buffer, transport: Transport): Promise<Buffer> {
    const reply = this.#underWay < MAX_QUESTIONS_UNDER_WAY && (await this.#askInTurn(upstreams, message, transport));
    return reply || refusalOf(message, CODES.failure);
  }

  async #askInTurn(upstreams: readonly Upstream[], message: Buffer, transport: Transport): Promise<Buffer | undefined> {
    const over = new AbortController();
    const deadline = setTimeout(() => over.abort(), LONGEST_WAIT_MS).unref();
    let best: Buffer | undefined;
    const take = (reply: Buffer): void => {
      if (over.signal.aborted || !isReplyTo(message, reply)) return;
      best = reply;
      if (!isRefusal(reply)) over.abort();
    };
    this.#underWay++;
    const attempts: Promise<void>[] = [];
    for (const upstream of upstreams) {
      if (over.signal.aborted) break;
      const attempt = upstream(message, transport, over.signal).then(take, () => {});
      attempts.push(attempt);
      await withHeadStart(attempt);
    }
    await Promise.all(attempts);
    this.#underWay--;
    clearTimeout(deadline);
    over.abort();
    return best;
  }
}

const isRefusal = (reply: Buffer): boolean =>
  [CODES.failure, CODES.notImplemented, CODES.refused].some((code) => code === codeOf(reply));

function withHeadStart(attempt: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, HEAD_START_MS).unref();
    void attempt.then(() => resolve(clearTimeout(timer)));
  });
}
