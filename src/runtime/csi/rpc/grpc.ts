// Built as dist/grpc.cjs, so that only an agent with a storage plugin reads the libraries. Reach it by `import()` alone.

import { Client, credentials, type ServiceError, status } from '@grpc/grpc-js';
import type { Answer, Method, Request } from './messages.ts';
import { METHODS } from './methods.ts';

export type Code = keyof typeof status;

export interface Failure {
  readonly code: Code;
  readonly words: string;
  /** Set if it is the connection that failed, and not the plugin that said so. */
  readonly connection?: 'unmade' | 'broken';
}

/** A `fault` is what is wrong with an answer that cannot be read. */
export type Outcome<Of extends Method> = { readonly answer: Answer<Of> } | { readonly fault: string } | Failure;

export interface Attempt {
  readonly socket: string;
  readonly timeoutMs: number;
  readonly signal: AbortSignal;
}

const LARGEST_ANSWER_MIB = 4;

const CHANNEL_OPTIONS = {
  'grpc.max_receive_message_length': LARGEST_ANSWER_MIB * 2 ** 20,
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
): Promise<Outcome<Of>> {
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
        (error, answer) => resolve(error ? outcomeOf(error) : { answer: answer as Answer<Of> }),
      );
      signal.addEventListener('abort', () => call.cancel(), { signal: over.signal });
    });
  } finally {
    over.abort();
    client.close();
  }
}

/** The library reports its own troubles under codes that mean something else from a plugin. Only its words tell which. */
function outcomeOf({ code, details: words }: ServiceError): { readonly fault: string } | Failure {
  if (/^(Response message parsing error|Too many responses|Received HTTP status|No message received)/.test(words))
    return { fault: 'is not a CSI message' };
  if (/^Received message .*larger than/.test(words))
    return { fault: `is not a CSI message of at most ${LARGEST_ANSWER_MIB} MiB` };
  if (words.startsWith('No connection established')) return { code: 'UNAVAILABLE', words, connection: 'unmade' };
  if (/^(Connection dropped|Received RST_STREAM|Write error: |read ECONNRESET)/.test(words))
    return { code: 'UNAVAILABLE', words, connection: 'broken' };
  return { code: (status[code] ?? 'UNKNOWN') as Code, words };
}
