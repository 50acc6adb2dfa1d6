import { StringDecoder } from 'node:string_decoder';

/** In UTF-16 units. A longer line is given in pieces, so that output without line breaks cannot fill the memory. */
export const MAX_LINE_LENGTH = 2 ** 16;

/** Makes lines of bytes that arrive in chunks, which may end anywhere: even inside a character. */
export class WholeLines {
  readonly #decoder = new StringDecoder('utf8');
  #begun = '';

  add(chunk: Buffer): string[] {
    const parts = (this.#begun + this.#decoder.write(chunk)).split('\n');
    const last = inPieces(parts.pop() ?? '');
    this.#begun = last.pop() ?? '';
    return [...parts.flatMap((line) => inPieces(line.endsWith('\r') ? line.slice(0, -1) : line)), ...last];
  }

  /** The last line, if nothing ended it. */
  end(): string[] {
    const rest = this.#begun + this.#decoder.end();
    this.#begun = '';
    return rest ? [rest] : [];
  }
}

function inPieces(line: string): string[] {
  const pieces: string[] = [];
  let rest = line;
  while (rest.length > MAX_LINE_LENGTH) {
    const splitsPair = (rest.codePointAt(MAX_LINE_LENGTH - 1) ?? 0) > 0xffff;
    const length = MAX_LINE_LENGTH - Number(splitsPair);
    pieces.push(rest.slice(0, length));
    rest = rest.slice(length);
  }
  pieces.push(rest);
  return pieces;
}
