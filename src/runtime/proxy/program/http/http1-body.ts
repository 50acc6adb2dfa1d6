import type { IncomingMessage, OutgoingMessage } from 'node:http';
import { endToEnd } from './headers.ts';
import { type Body, pour } from './message.ts';

export const bodyOf = (message: IncomingMessage): Body => ({
  stream: message,
  trailers: () => endToEnd(message.trailers),
  isWhole: () => message.complete,
});

export function send(body: Body | undefined, message: OutgoingMessage): void {
  if (!body) return void message.end();
  // The head must not wait for a body that may be long in coming.
  if (body.stream.readableLength === 0) message.flushHeaders();
  pour(
    body,
    message,
    (trailers) => {
      message.addTrailers(trailers);
      message.end();
    },
    () => message.destroy(),
  );
}
