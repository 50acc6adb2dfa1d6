// DNS over a stream, where each message follows its length.

import { createServer, type Server, type Socket } from 'node:net';

const LENGTH_BYTES = 2;
const MAX_CONNECTIONS = 1024;
const LONGEST_SILENCE_MS = 10_000;

export function framed(message: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt16BE(message.length);
  return Buffer.concat([length, message]);
}

export async function* messagesIn(socket: Socket): AsyncGenerator<Buffer> {
  let unread = Buffer.alloc(0);
  for await (const chunk of socket) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= LENGTH_BYTES && unread.length >= LENGTH_BYTES + unread.readUInt16BE()) {
      const end = LENGTH_BYTES + unread.readUInt16BE();
      yield unread.subarray(LENGTH_BYTES, end);
      unread = unread.subarray(end);
    }
  }
}

/** A connection's messages are answered in turn, each once the last reply has left. One with no reply ends it. */
export function streamServer(respond: (message: Buffer, from: string) => Promise<Buffer | undefined>): Server {
  async function converse(socket: Socket): Promise<void> {
    for await (const message of messagesIn(socket)) {
      const reply = await respond(message, socket.remoteAddress ?? '');
      if (!reply) return;
      await new Promise((resolve) => socket.write(framed(reply), resolve));
    }
  }
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    const hangUp = (): void => void socket.destroy();
    socket.setTimeout(LONGEST_SILENCE_MS, hangUp).on('error', hangUp).unref();
    converse(socket).then(hangUp, hangUp);
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}
