import { createReadStream, statSync } from 'node:fs';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { SourceFile } from '../../hcl/diagnostic.ts';
import { formatBytes, MEBIBYTE } from '../../render/text/units.ts';
import { download, isUrl, nameOfUrl } from './download.ts';
import { decodeText, type Parts } from './text-encoding.ts';

export const STANDARD_INPUT = '-';

const LARGEST_FILE_BYTES = 16 * MEBIBYTE;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file.',
  ENOTDIR: 'There is no such file.',
  EISDIR: 'It is a folder.',
  EACCES: 'You are not allowed to read it.',
};

/**
 * Reads a text file, standard input or an HTTP(S) URL. `role` says what it is for, such as `job file`.
 * Bytes that are not text are an error, except in the `unread` parts.
 */
export const readSourceFile = (path: string, role: string, unread?: Parts): Promise<SourceFile> =>
  readAs(path, role, (bytes, name) => {
    const file = decodeText(name, bytes, unread);
    if (/^\s*<(!doctype html|html)/i.test(file.text))
      throw new Error('It is a web page. Use the address of the raw file.');
    return file;
  });

export const readBinaryFile = (path: string, role: string): Promise<Buffer> => readAs(path, role, (bytes) => bytes);

async function readAs<Result>(
  path: string,
  role: string,
  interpret: (bytes: Buffer, name: string) => Result,
): Promise<Result> {
  const name = path === STANDARD_INPUT ? '<stdin>' : isUrl(path) ? nameOfUrl(path) : path;
  try {
    return interpret(await readAll(open(path)), name);
  } catch (cause) {
    const why = REASONS[systemCodeOf(cause) ?? ''] ?? messageOf(cause);
    const shown = name.endsWith('.') ? `"${printable(name)}"` : printable(name);
    throw new UserError(`Cannot read the ${role} ${shown}.`, { code: 'invalid', why, cause });
  }
}

function open(path: string): AsyncIterable<Uint8Array> {
  if (path === STANDARD_INPUT) return process.stdin;
  if (isUrl(path)) return download(path);
  assertWithinLimit(statSync(path).size);
  return createReadStream(path);
}

/** A pipe, a device or a download has no size that can be trusted, so they are counted as they come. */
async function readAll(stream: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    assertWithinLimit(bytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function assertWithinLimit(bytes: number): void {
  if (bytes > LARGEST_FILE_BYTES) throw new Error(`It is larger than the limit of ${formatBytes(LARGEST_FILE_BYTES)}.`);
}
