import type { Socket } from 'node:net';
import { noteGarbage } from './garbage.ts';

/** Joins two connections. Each direction goes at its reader's pace, and ends by itself. */
export function relay(one: Socket, other: Socket): void {
  carry(one, other);
  carry(other, one);
}

export function carry(from: Socket, to: Socket): void {
  from.pipe(to);
  from.on('data', noteGarbage);
  whenClosed(from, () => (from.readableEnded ? to.destroySoon() : reset(to)));
}

function whenClosed(socket: Socket, act: () => void): void {
  if (socket.destroyed) act();
  else socket.once('close', act);
}

/** So that the peer does not take a stream that was cut for a whole one. Only an open, bare TCP socket can do it. */
export function reset(socket: Socket): void {
  if (socket.destroyed) return;
  if (socket.remotePort && !socket.writableEnded && !('encrypted' in socket)) socket.resetAndDestroy();
  else socket.destroy();
}
