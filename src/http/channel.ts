import { on } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { WebSocket } from 'ws';
import { messageOf, UserError } from '../base/errors.ts';
import { natural, text } from '../jobspec/kinds.ts';
import { JsonFields } from './json-fields.ts';

/** While its input is held back, only a write can show that the caller has gone. So this is short. */
const HEARTBEAT_MS = 2000;
const HANDSHAKE_MS = 10_000;
const LARGEST_FRAME_BYTES = 2 ** 20;
const MOST_UNREAD_FRAMES = 8;
const LONGEST_REASON_BYTES = 123;
const CLOSING = { normal: 1000, refused: 1008, failed: 1011 };

export const asksForWebSocket = ({ method, headers }: IncomingMessage): boolean =>
  method === 'GET' && headers.upgrade?.toLowerCase() === 'websocket';

/** A WebSocket that carries JSON objects, with back-pressure both ways. */
export class Channel {
  readonly #socket: WebSocket;
  readonly #frames: AsyncIterator<unknown[]>;

  /** Takes over the request's connection. Rejects if that is lost, or the request is not a sound one. */
  static async accept(incoming: IncomingMessage): Promise<Channel> {
    if (!asksForWebSocket(incoming)) throw new UserError('This route needs a WebSocket.', { code: 'invalid' });
    const { WebSocketServer } = await import('ws');
    const acceptor = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload: LARGEST_FRAME_BYTES });
    return new Promise((resolve, reject) => {
      const refuse = (cause?: Error): void =>
        reject(new UserError(`Cannot open the WebSocket: ${cause?.message ?? 'it is closed'}`, { code: 'invalid' }));
      acceptor.once('wsClientError', refuse);
      acceptor.handleUpgrade(incoming, incoming.socket, Buffer.alloc(0), (socket) => resolve(new Channel(socket)));
      if (incoming.socket.destroyed) refuse();
    });
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    this.#frames = on(socket, 'message', { close: ['close'], highWaterMark: MOST_UNREAD_FRAMES });
    const beating = setInterval(() => socket.bufferedAmount > 0 || socket.send('{}'), HEARTBEAT_MS);
    // An error reaches whoever is reading, and closes the socket.
    socket.on('error', () => {}).once('close', () => clearInterval(beating));
  }

  /** Undefined once the channel is closed. */
  async receive(): Promise<JsonFields | undefined> {
    try {
      const { done, value } = await this.#frames.next();
      return done ? undefined : new JsonFields(JSON.parse(String(value[0])));
    } catch (cause) {
      throw new UserError(`Cannot read a frame: ${messageOf(cause)}`, { code: 'invalid', cause });
    }
  }

  /** A browser cannot set headers on a WebSocket, so it sends its token as the first frame. */
  async receiveToken(): Promise<string> {
    const late = setTimeout(() => this.fail(new UserError('No handshake came.', { code: 'invalid' })), HANDSHAKE_MS);
    const handshake = await this.receive().finally(() => clearTimeout(late));
    if (handshake?.read('version', natural) === 1) return handshake.read('auth_token', text);
    throw new UserError('The first frame must be a handshake of version 1.', { code: 'invalid' });
  }

  /** Resolves when the system has taken the frame, or the channel is closed. */
  send(frame: object): Promise<void> {
    return new Promise((resolve) => this.#socket.send(JSON.stringify(frame), () => resolve()));
  }

  end(): void {
    this.#close(CLOSING.normal, '');
  }

  fail({ code, message, fullText }: UserError): void {
    const reason = Buffer.alloc(LONGEST_REASON_BYTES);
    void this.send({ error: fullText });
    this.#close(code === 'failed' ? CLOSING.failed : CLOSING.refused, reason.subarray(0, reason.write(message)));
  }

  #close(code: number, reason: string | Buffer): void {
    void this.#frames.return?.();
    this.#socket.close(code, reason);
    // The caller's own closing frame comes after whatever was left unread.
    this.#socket.resume();
  }
}
