// To the CLI a snapshot is bytes, whether Nomad or nomadish made them.

import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { readFile, rename, rm, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { messageWithoutPath, UserError } from '../base/errors.ts';
import { LARGEST_UPLOADED_SNAPSHOT_MB, type Restored, SNAPSHOT_ROUTE } from '../model/cluster/snapshot.ts';
import type { Api } from './api/api.ts';

/** The file appears, or is replaced, only once all of it has arrived. */
export async function downloadSnapshot(
  api: Api,
  path: string,
  { stale, signal }: { readonly stale?: boolean; readonly signal?: AbortSignal } = {},
): Promise<void> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) throw fileFailure('write', path, 'It is not a regular file.');
  const { headers, body } = await api.raw(SNAPSHOT_ROUTE, { query: { stale: stale || undefined }, signal });
  const draft = `${path}.${randomUUID().slice(0, 8)}.part`;
  const hash = createHash('sha256');
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of body) {
      hash.update(chunk);
      yield chunk;
    }
  }
  try {
    await pipeline(hashed, createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }));
    if (headers.digest !== `sha-256=${hash.digest('base64')}`) {
      throw new UserError(`What ${api.endpoint.name} sent does not match its checksum.`, {
        code: 'failed',
        next: 'Nothing was written. Try again.',
      });
    }
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    throw cause instanceof UserError ? cause : fileFailure('write', path, cause);
  }
}

/** Resolves once the cluster answers from the restored state. */
export async function uploadSnapshot(api: Api, path: string): Promise<Restored> {
  if ((await sizeOfSnapshot(path)) > LARGEST_UPLOADED_SNAPSHOT_MB * 2 ** 20) {
    throw new UserError(`${path} is over the limit of ${LARGEST_UPLOADED_SNAPSHOT_MB} MiB for a running cluster.`, {
      code: 'too-large',
      next: 'A local cluster takes any size after: nomadish cluster down',
    });
  }
  const bytes = await readFile(path).catch((cause: unknown) => Promise.reject(fileFailure('read', path, cause)));
  return (await api.put<Restored | null>(SNAPSHOT_ROUTE, bytes)) ?? {};
}

export async function sizeOfSnapshot(path: string): Promise<number> {
  const found = await stat(path).catch((cause: unknown) => Promise.reject(fileFailure('read', path, cause)));
  if (!found.isFile()) throw fileFailure('read', path, 'It is not a regular file.');
  return found.size;
}

const fileFailure = (verb: string, path: string, cause: unknown): UserError =>
  new UserError(`Cannot ${verb} ${path}.`, { code: 'failed', why: messageWithoutPath(cause), cause });
