import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { onTestFinished } from 'vitest';

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return port;
}

/** Has a server listen on loopback until the current test ends. With none given, it only keeps a port taken. */
export async function listening(server: Server = createServer()) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections?.();
  });
  const { port } = server.address();
  return { port, url: `http://127.0.0.1:${port}`, release: () => once(server.close(), 'close') };
}
