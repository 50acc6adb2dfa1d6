import type { Allocation } from '../../model/allocations/allocation.ts';
import type { FileInfo } from '../../model/allocations/files.ts';
import type { LogFrame } from '../../model/allocations/logs.ts';
import { type Api, route } from '../api/api.ts';
import { jsonFrames } from '../api/json-stream.ts';
import { startOfLastLines, type Tail } from '../logs/logs.ts';

const FIRST_WINDOW_BYTES = 2 ** 16;

export interface FilePlace {
  readonly allocation: Pick<Allocation, 'ID' | 'Namespace'>;
  readonly path: string;
}

export interface FileOptions {
  readonly follow?: boolean;
  /** How much of what is already there to give. By default, all of it. */
  readonly tail?: Tail;
  /** Hears that a followed file was truncated or deleted. */
  readonly onEvent?: (event: string) => void;
}

export const statFile = (api: Api, { allocation, path }: FilePlace): Promise<FileInfo> =>
  api.get(route`/v1/client/fs/stat/${allocation.ID}`, { namespace: allocation.Namespace, path });

export const listFiles = async (api: Api, { allocation, path }: FilePlace): Promise<FileInfo[]> =>
  (await api.get(route`/v1/client/fs/ls/${allocation.ID}`, { namespace: allocation.Namespace, path })) ?? [];

/** The file's bytes, exactly. */
export async function* readFile(api: Api, place: FilePlace, options: FileOptions = {}): AsyncGenerator<Buffer> {
  const { follow = false, tail, onEvent } = options;
  const offset = tail ? await startOfTail(api, place, tail) : 0;
  const { allocation, path } = place;
  // Not `cat`: Nomad answers a refusal there with status 200, and it would pass for the file's text.
  const query = { namespace: allocation.Namespace, path, origin: 'start', offset, follow };
  for await (const frame of jsonFrames<LogFrame>(api.stream(route`/v1/client/fs/stream/${allocation.ID}`, query))) {
    if (frame.FileEvent) onEvent?.(frame.FileEvent);
    if (frame.Data) yield Buffer.from(frame.Data, 'base64');
  }
}

/** Looks ever further back until it has enough, since a line may be of any length. */
async function startOfTail(api: Api, place: FilePlace, tail: Tail): Promise<number> {
  const { allocation, path } = place;
  const { Size } = await statFile(api, place);
  if ('bytes' in tail || Size === 0) return Math.max(Size - ('bytes' in tail ? tail.bytes : 0), 0);
  for (let lastBytes = FIRST_WINDOW_BYTES; ; lastBytes *= 4) {
    const offset = Math.max(Size - lastBytes, 0);
    const query = { namespace: allocation.Namespace, path, offset, limit: Size - offset };
    const chunks: Buffer[] = [];
    for await (const chunk of api.stream(route`/v1/client/fs/readat/${allocation.ID}`, query)) chunks.push(chunk);
    const start = startOfLastLines(Buffer.concat(chunks), tail.lines);
    if (start > 0 || offset === 0) return offset + start;
  }
}
