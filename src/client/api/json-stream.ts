import { UserError } from '../../base/errors.ts';

const NEWLINE = 0x0a;
const CLOSING_BRACE = 0x7d;

/** One value a line, as the event stream has them. */
export const jsonLines = <Value>(chunks: AsyncIterable<Buffer>): AsyncGenerator<Value> =>
  valuesEndingIn(NEWLINE, chunks);

/** Objects that follow each other with nothing between them, as log frames do. Quick only for flat ones. */
export const jsonFrames = <Value>(chunks: AsyncIterable<Buffer>): AsyncGenerator<Value> =>
  valuesEndingIn(CLOSING_BRACE, chunks);

async function* valuesEndingIn<Value>(lastByte: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Value> {
  let pending: Buffer[] = [];
  for await (const chunk of chunks) {
    let from = 0;
    for (let end = chunk.indexOf(lastByte); end !== -1; end = chunk.indexOf(lastByte, from)) {
      pending.push(chunk.subarray(from, end + 1));
      from = end + 1;
      const value = parseIfWhole(Buffer.concat(pending).toString());
      if (value === undefined) continue;
      pending = [];
      yield value as Value;
    }
    pending.push(chunk.subarray(from));
  }
  // Nomad reports a failure in the middle of a stream as plain text at its end.
  const rest = Buffer.concat(pending).toString().trim();
  if (rest)
    throw new UserError('The stream broke off.', { code: 'unavailable', why: JSON.stringify(rest.slice(0, 200)) });
}

/** A brace may also stand inside a string, where it ends nothing. */
function parseIfWhole(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
