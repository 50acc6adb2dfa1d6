import { once } from 'node:events';
import { connect } from 'node:net';
import type { Probe } from './probe.ts';

export const probeTcp: Probe = async ({ host, port }, signal) => {
  const socket = connect({ host, port });
  try {
    await once(socket, 'connect', { signal });
    return { status: 'passing', output: 'nomad: tcp ok' };
  } finally {
    socket.destroy();
  }
};
