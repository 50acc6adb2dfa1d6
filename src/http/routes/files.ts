import type { FileChunk, FileRequest } from '../../model/allocations/files.ts';
import type { LogFrame } from '../../model/allocations/logs.ts';
import { allocationOnNode, nodeAccess } from '../../server/lookups.ts';
import type { AllocationFiles } from '../../server/nodes/access.ts';
import type { Server } from '../../server/server.ts';
import { onAllocation } from '../needs.ts';
import type { ApiRequest } from '../request.ts';
import { type Reply, type Route, route } from '../route.ts';

const INERT = {
  'Content-Security-Policy': "default-src 'none'; style-src 'unsafe-inline'; sandbox",
  'X-XSS-Protection': '1; mode=block',
};

export const fileRoutes: readonly Route[] = [
  route('GET /v1/client/fs/ls/:id', onAllocation('read-fs'), async (request, server) => ({
    json: await filesOf(request, server).list(request.text('path') ?? '/'),
  })),
  route('GET /v1/client/fs/stat/:id', onAllocation('read-fs'), (request, server) => ({
    json: filesOf(request, server).stat(request.required('path')),
  })),
  route('GET /v1/client/fs/cat/:id', onAllocation('read-fs'), (request, server) =>
    plain(request, server, { offsetBytes: 0 }),
  ),
  route('GET /v1/client/fs/readat/:id', onAllocation('read-fs'), (request, server) =>
    plain(request, server, {
      offsetBytes: request.count('offset') ?? 0,
      // Nomad's CLI asks for all the rest with -1, and Nomad takes zero to mean the same.
      limitBytes: request.text('limit') === '-1' ? undefined : request.count('limit') || undefined,
    }),
  ),
  route('GET /v1/client/fs/stream/:id', onAllocation('read-fs'), (request, server) => {
    const wanted: FileRequest = {
      path: request.required('path'),
      origin: request.choice('origin', ['start', 'end'], 'start'),
      offsetBytes: request.count('offset') ?? 0,
      follow: request.flag('follow') ?? true,
    };
    const chunks = filesOf(request, server).read(wanted, request.signal);
    return { contentType: 'application/json', stream: framed(wanted.path, chunks), heartbeat: '{}' };
  }),
];

function filesOf({ id }: ApiRequest, server: Server): AllocationFiles {
  const allocation = allocationOnNode(server.state, id);
  return nodeAccess(server, allocation.NodeID).files(allocation);
}

/** Always as plain text, so that no browser runs what a task wrote. */
function plain(request: ApiRequest, server: Server, part: Pick<FileRequest, 'offsetBytes' | 'limitBytes'>): Reply {
  const wanted: FileRequest = { path: request.required('path'), origin: 'start', follow: false, ...part };
  return {
    contentType: 'text/plain; charset=utf-8',
    headers: INERT,
    stream: bare(filesOf(request, server).read(wanted, request.signal)),
  };
}

async function* bare(chunks: AsyncIterable<FileChunk>): AsyncGenerator<Uint8Array> {
  for await (const { data } of chunks) yield data;
}

async function* framed(File: string, chunks: AsyncIterable<FileChunk>): AsyncGenerator<string> {
  for await (const { data, endOffset, event } of chunks) {
    const Data = Buffer.from(data).toString('base64') || undefined;
    yield JSON.stringify({ File, Offset: endOffset, Data, FileEvent: event } satisfies LogFrame);
  }
}
