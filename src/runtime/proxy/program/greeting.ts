// Between two of our proxies, a connection opens with one line each way. The caller names the service that it wants.
// The other answers `ok` once that service has accepted, or says why not. Until then the caller has sent nothing of
// its client's, so it is free to try another instance.

import type { Socket } from 'node:net';
import { mayStartWith, peek } from './opening.ts';

export const ACCEPTED = 'ok';

const MARK = Buffer.from('\0nomadish-mesh/1 ');
const MAX_LINE_BYTES = 1024;

export const meshLine = (text: string): Buffer =>
  Buffer.concat([MARK, Buffer.from(text.replace(/\n/g, ' ')).subarray(0, MAX_LINE_BYTES / 2), Buffer.from('\n')]);

export const isMeshLine = (bytes: Buffer): boolean => bytes.length >= MARK.length && mayStartWith(bytes, MARK);

/** Takes the line if the peer opens with one. Anything else is left to be read. */
export async function readMeshLine(socket: Socket, timeoutMs?: number): Promise<string | undefined> {
  const isDecided = (bytes: Buffer) =>
    !mayStartWith(bytes, MARK) || bytes.includes('\n') || bytes.length > MAX_LINE_BYTES;
  const bytes = await peek(socket, isDecided, timeoutMs);
  const end = isMeshLine(bytes) ? bytes.indexOf('\n') : -1;
  if (end < 0 || end > MAX_LINE_BYTES) return undefined;
  socket.read(end + 1);
  return bytes.toString('utf8', MARK.length, end);
}
