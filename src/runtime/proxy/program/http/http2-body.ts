import { constants, type Http2Stream } from 'node:http2';
import { endToEnd } from './headers.ts';
import { type Body, type Headers, pour } from './message.ts';

/** Nothing, if the head was all of the message, as it is when gRPC fails at once. */
export function bodyOf(stream: Http2Stream, flags: number): Body | undefined {
  if (flags & constants.NGHTTP2_FLAG_END_STREAM) return undefined;
  let trailers: Headers = {};
  stream.on('trailers', (headers) => {
    trailers = endToEnd(headers);
  });
  // Node ends a stream that was reset as it ends any other.
  return { stream, trailers: () => trailers, isWhole: () => !stream.rstCode };
}

/** The stream must have been opened with `waitForTrailers`. */
export function send(body: Body, stream: Http2Stream): void {
  pour(
    body,
    stream,
    (trailers) => stream.once('wantTrailers', () => stream.sendTrailers(trailers)).end(),
    () => stream.destroy(new Error('the body broke off')),
  );
}
