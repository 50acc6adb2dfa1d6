import type { Api } from '../api/api.ts';
import { type LogSource, logFrames, startOfLastLines } from './logs.ts';

/** A log is a row of numbered files, of which the oldest are deleted. So a count of its bytes names no fixed place. */
interface Place {
  readonly file: number;
  readonly offset: number;
}

interface Chunk extends Place {
  readonly data: Buffer;
}

/** No less than one of Nomad's frames, which makes the offset in the first frame exact. Later ones are not. */
const FIRST_WINDOW_BYTES = 2 ** 16;
/** How far back to look for the place, in turn. The last resort is the whole log. */
const WINDOWS = [FIRST_WINDOW_BYTES, 2 ** 22, undefined];
/** A tail is held in memory, so it reaches back no further. */
const MAX_TAIL_BYTES = 2 ** 26;

/** Stands where whole files were deleted before they were read. */
export const GAP = Symbol('gap');

/** Reads one log over any number of connections, and gives each byte once. */
export class LogCursor {
  readonly #api: Api;
  readonly #source: LogSource;
  #place: Place | undefined;

  constructor(api: Api, source: LogSource) {
    this.#api = api;
    this.#source = source;
  }

  /** The last lines. `read` carries on after them. */
  async tail(lines: number, signal: AbortSignal): Promise<Buffer[]> {
    for (let lastBytes = FIRST_WINDOW_BYTES; ; lastBytes *= 4) {
      const chunks: Chunk[] = [];
      for await (const chunk of this.#chunks(lastBytes, false, signal)) chunks.push(chunk);
      const window = Buffer.concat(chunks.map(({ data }) => data));
      const start = startOfLastLines(window, lines);
      if (start === 0 && window.length >= lastBytes && lastBytes < MAX_TAIL_BYTES) continue;
      const last = chunks.at(-1);
      this.#place = last && endOf(last);
      return withoutFirst(start, chunks);
    }
  }

  /** What has not been given yet. */
  async *read(follow: boolean, signal: AbortSignal): AsyncGenerator<Buffer | typeof GAP> {
    for (const lastBytes of this.#place ? WINDOWS : [undefined]) {
      if (yield* this.#readWindow(lastBytes, follow, signal)) return;
    }
  }

  /** Gives nothing and returns false if the window does not reach back to the place. */
  async *#readWindow(lastBytes: number | undefined, follow: boolean, signal: AbortSignal) {
    let sought = this.#place;
    let mayFallShort = lastBytes !== undefined;
    for await (const chunk of this.#chunks(lastBytes, follow, signal)) {
      const given = sought ? bytesBefore(sought, chunk) : 0;
      if (mayFallShort && given < 0) return false;
      mayFallShort = false;
      if (given >= chunk.data.length) continue;
      sought = undefined;
      const nextFile = this.#place ? this.#place.file + 1 : 0;
      if (chunk.file > nextFile) yield GAP;
      this.#place = endOf(chunk);
      yield chunk.data.subarray(Math.max(given, 0));
    }
    return true;
  }

  async *#chunks(lastBytes: number | undefined, follow: boolean, signal: AbortSignal): AsyncGenerator<Chunk> {
    const frames = logFrames(this.#api, this.#source, { follow, lastBytes, signal });
    let next: Place | undefined;
    for await (const { File = '', Offset = 0, Data } of frames) {
      if (!Data) continue;
      const data = Buffer.from(Data, 'base64');
      const file = Number(File.slice(File.lastIndexOf('.') + 1));
      next ??= { file, offset: lastBytes === undefined ? 0 : Math.max(Offset - data.length, 0) };
      const offset = file === next.file ? next.offset : 0;
      next = { file, offset: offset + data.length };
      yield { file, offset, data };
    }
  }
}

const endOf = ({ file, offset, data }: Chunk): Place => ({ file, offset: offset + data.length });

/** Negative if the chunk begins after the place. */
function bytesBefore(place: Place, chunk: Chunk): number {
  if (chunk.file === place.file) return place.offset - chunk.offset;
  return chunk.file < place.file ? chunk.data.length : -1;
}

function withoutFirst(bytes: number, chunks: readonly Chunk[]): Buffer[] {
  let left = bytes;
  return chunks.flatMap(({ data }) => {
    const rest = data.subarray(Math.max(left, 0));
    left -= data.length;
    return rest.length > 0 ? [rest] : [];
  });
}
