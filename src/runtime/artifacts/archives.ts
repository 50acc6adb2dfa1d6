// Decompression happens off the agent's thread: in zlib's pool, or in a program of its own.

import { createReadStream } from 'node:fs';
import { pipeline, Readable, type Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { crc32, createGunzip } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import { openPromise as openZip, type Entry as ZipMember } from 'yauzl';
import { messageOf } from '../../base/errors.ts';
import type { Compression, Packing } from '../../jobspec/artifact-source.ts';
import { outputOf, type ProgramOptions } from './programs.ts';
import type { Entry } from './tree-writer.ts';

/** Each chunk costs several trips to the pool of threads, and zlib's own are only 16 KiB. */
const CHUNK_BYTES = 256 * 1024;
const FILE_MODE = 0o644;
const FOLDER_MODE = 0o755;
const TYPE_BITS = 0o170000;
const LINK_TYPE = 0o120000;
/** No system takes a longer one. */
const MAX_LINK_BYTES = 4096;

/** Each entry's bytes must be read before the next is asked for. */
export async function* entriesOf(file: string, packing: Packing, options: ProgramOptions): AsyncIterable<Entry> {
  try {
    if (packing.holds === 'zip') return yield* entriesOfZip(file);
    const bytes = decompressed(file, packing.compression, options);
    if (packing.holds === 'tar') yield* entriesOfTar(bytes);
    else yield { kind: 'file', name: 'file', mode: FILE_MODE, bytes };
  } catch (error) {
    throw new Error(`cannot read the archive: ${messageOf(error)}`);
  }
}

function decompressed(
  file: string,
  compression: Compression | undefined,
  options: ProgramOptions,
): AsyncIterable<Buffer> {
  if (compression && compression !== 'gzip') return outputOf(compression, ['-d', '-c', '-q', file], options);
  const bytes = createReadStream(file, { highWaterMark: CHUNK_BYTES, signal: options.signal });
  if (!compression) return bytes;
  return pipeline(bytes, createGunzip({ chunkSize: CHUNK_BYTES }), () => {});
}

async function* entriesOfTar(bytes: AsyncIterable<Buffer>): AsyncIterable<Entry> {
  const tar = extract();
  // Whatever goes wrong on the way destroys `tar` with its error, which the loop then throws.
  pipeline(Readable.from(bytes), tar as unknown as Writable, () => {});
  for await (const member of tar) {
    const entry = entryOfTar(member.header, member as AsyncIterable<Buffer>);
    yield entry;
    member.resume();
  }
}

function entryOfTar({ name, type, mode, mtime, linkname }: Header, bytes: AsyncIterable<Buffer>): Entry {
  if (type === 'directory') return { kind: 'folder', name, mode };
  if (type === 'file' || type === 'contiguous-file') return { kind: 'file', name, mode, modified: mtime, bytes };
  if (type === 'symlink') return { kind: 'link', name, target: linkname ?? '' };
  if (type === 'link') return { kind: 'hard link', name, target: linkname ?? '' };
  throw new Error(`${JSON.stringify(name)} is a ${type ?? 'special entry'}, and not a file, a folder or a link`);
}

async function* entriesOfZip(file: string): AsyncIterable<Entry> {
  const zip = await openZip(file);
  try {
    for await (const member of zip.eachEntry()) {
      const name = member.fileName;
      // Zero if it was not packed on Unix.
      const mode = member.externalFileAttributes >>> 16;
      if (name.endsWith('/')) yield { kind: 'folder', name, mode: mode || FOLDER_MODE };
      else if ((mode & TYPE_BITS) === LINK_TYPE) {
        if (member.uncompressedSize > MAX_LINK_BYTES) throw new Error(`the link ${JSON.stringify(name)} is too long`);
        yield { kind: 'link', name, target: await text(await zip.openReadStreamPromise(member)) };
      } else {
        const bytes = await zip.openReadStreamPromise(member);
        try {
          yield {
            kind: 'file',
            name,
            mode: mode || FILE_MODE,
            modified: member.getLastModDate(),
            bytes: checked(bytes, member),
          };
        } finally {
          bytes.destroy();
        }
      }
    }
  } finally {
    zip.close();
  }
}

/** yauzl checks a member's size, but not its sum. */
async function* checked(bytes: AsyncIterable<Buffer>, member: ZipMember): AsyncIterable<Buffer> {
  let sum = 0;
  for await (const chunk of bytes) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== member.crc32) throw new Error(`the archive's entry ${JSON.stringify(member.fileName)} is damaged`);
}
