import { Server, ServerCredentials } from '@grpc/grpc-js';
import { onTestFinished } from 'vitest';
import { METHODS } from '../../src/runtime/csi/rpc/methods.ts';

/** Serves CSI calls at `socket` until the test ends. `handlers` are gRPC's own, by the name of the call. */
export async function serveCsi(socket: string, handlers: object, methods = METHODS) {
  const server = new Server();
  server.addService(methods, handlers);
  onTestFinished(() => server.forceShutdown());
  await new Promise((resolve, reject) =>
    server.bindAsync(`unix:${socket}`, ServerCredentials.createInsecure(), (error) =>
      error ? reject(error) : resolve(undefined),
    ),
  );
  return server;
}
