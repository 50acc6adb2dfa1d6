import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import type { Transport } from './messages.ts';
import { streamServer } from './streams.ts';

/** Resolves to the reply, or to undefined if the message deserves none. */
export type NameServer = (message: Buffer, transport: Transport, asker: string) => Promise<Buffer | undefined>;

/** By UDP and TCP, or by neither. Resolves to a way to stop. */
export async function serveDns(answer: NameServer, host: string, port: number): Promise<() => void> {
  const datagrams = createSocket(isIPv6(host) ? 'udp6' : 'udp4').on('message', (message, from) => {
    answer(message, 'udp', from.address)
      .then((reply) => reply && datagrams.send(reply, from.port, from.address, () => {}))
      // An asker that cannot be answered is no reason to fail the others.
      .catch(() => {});
  });
  const streams = streamServer((message, asker) => answer(message, 'tcp', asker));
  const stop = (): void => {
    datagrams.close();
    streams.close();
  };
  try {
    await once(datagrams.bind(port, host), 'listening');
    await once(streams.listen(port, host), 'listening');
  } catch (error) {
    stop();
    throw error;
  }
  for (const listener of [datagrams, streams]) listener.on('error', () => {});
  return stop;
}
