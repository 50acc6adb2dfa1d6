import type { Socket } from 'node:net';

/**
 * Looks at a connection's first bytes, and leaves them to be read. Resolves once `isEnough` says so, the peer has
 * finished, or the time is up.
 */
export function peek(socket: Socket, isEnough: (bytes: Buffer) => boolean, timeoutMs?: number): Promise<Buffer> {
  return new Promise((resolve) => {
    let bytes = Buffer.alloc(0);
    const finish = (): void => {
      clearTimeout(timer);
      socket.off('readable', onReadable).off('end', finish).off('close', finish);
      if (bytes.length > 0 && !socket.readableEnded) socket.unshift(bytes);
      resolve(bytes);
    };
    const onReadable = (): void => {
      const chunk: Buffer | null = socket.read();
      if (chunk) bytes = Buffer.concat([bytes, chunk]);
      // With nothing to read, it is the end. Bytes must be put back before that is announced.
      if (!chunk || isEnough(bytes)) finish();
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(finish, timeoutMs);
    socket.on('readable', onReadable).on('end', finish).on('close', finish);
    if (socket.destroyed || socket.readableEnded) finish();
  });
}

/** Whether the two agree as far as both go. */
export const mayStartWith = (bytes: Buffer, prefix: Buffer): boolean =>
  bytes.subarray(0, prefix.length).equals(prefix.subarray(0, bytes.length));
