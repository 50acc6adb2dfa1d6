// Built as dist/grpc.cjs, so that only an agent with a storage plugin reads the libraries. Reach it by `import()` alone.

import { Client, credentials, status } from '@grpc/grpc-js';
import type { Answer, Method, Request } from './messages.ts';
import { METHODS } from './methods.ts';

export type Code = keyof typeof status;

export interface Failure {
  readonly code: Code;
  readonly words: string;
}

export interface Attempt {
  readonly socket: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

const CHANNEL_OPTIONS = {
  'grpc.enable_http_proxy': 0,
  'grpc.enable_channelz': 0,
  'grpc.enable_retries': 0,
  // A shared connection would remember that the plugin was away, and refuse calls for a while after its return.
  'grpc.use_local_subchannel_pool': 1,
};

/** One try, on a connection of its own. That is cheap on a Unix socket, and a plugin's restart leaves nothing stale. */
export async function exchange<Of extends Method>(
  method: Of,
  request: Request<Of>,
  { socket, timeoutMs, signal }: Attempt,
): Promise<{ readonly answer: Answer<Of> } | Failure> {
  const { path, requestSerialize, responseDeserialize } = METHODS[method];
  const client = new Client(`unix:${socket}`, credentials.createInsecure(), CHANNEL_OPTIONS);
  const over = new AbortController();
  try {
    return await new Promise((resolve) => {
      const options = { deadline: Date.now() + timeoutMs };
      const call = client.makeUnaryRequest(
        path,
        requestSerialize,
        responseDeserialize,
        request,
        options,
        (error, answer) =>
          resolve(
            error
              ? { code: (status[error.code] ?? 'UNKNOWN') as Code, words: error.details }
              : { answer: answer as Answer<Of> },
          ),
      );
      signal.addEventListener('abort', () => call.cancel(), { signal: over.signal });
    });
  } finally {
    over.abort();
    client.close();
  }
}
