// How the relay asks the agent: DNS on a Unix socket, with a byte before each question that says how it came.

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import type { Server } from 'node:net';
import { askByStream, type Upstream } from './forwarding.ts';
import type { Responder } from './messages.ts';
import { streamServer } from './streams.ts';

const MARKS = { udp: 0, tcp: 1 } as const;

export const agentAt =
  (path: string): Upstream =>
  async (message, transport, over) =>
    askByStream({ path }, Buffer.concat([Buffer.of(MARKS[transport]), message]), over);

/** The caller holds the home's lock, so a socket that is already there is a dead agent's. */
export async function listenForRelay(path: string, respond: Responder): Promise<Server> {
  rmSync(path, { force: true });
  const server = streamServer((marked) => respond(marked.subarray(1), marked[0] === MARKS.udp ? 'udp' : 'tcp'));
  await once(server.listen(path), 'listening');
  return server;
}
