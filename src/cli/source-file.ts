import { createReadStream } from 'node:fs';
import { messageOf, systemCodeOf, UserError } from '../base/errors.ts';
import type { SourceFile } from '../hcl/diagnostic.ts';
import { formatBytes, MEBIBYTE } from '../render/units.ts';

export const STANDARD_INPUT = '-';

const LARGEST_FILE_BYTES = 16 * MEBIBYTE;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file.',
  EISDIR: 'It is a folder.',
  EACCES: 'You are not allowed to read it.',
};

/** Reads a text file, or standard input. `role` says what it is for, such as `job file`. */
export async function readSourceFile(path: string, role: string): Promise<SourceFile> {
  const name = path === STANDARD_INPUT ? '<stdin>' : path;
  try {
    return { name, text: decode(await readAll(path === STANDARD_INPUT ? process.stdin : createReadStream(path))) };
  } catch (cause) {
    const why = REASONS[systemCodeOf(cause) ?? ''] ?? messageOf(cause);
    throw new UserError(`Cannot read the ${role} ${name}.`, { code: 'invalid', why, cause });
  }
}

async function readAll(stream: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > LARGEST_FILE_BYTES)
      throw new Error(`It is larger than the limit of ${formatBytes(LARGEST_FILE_BYTES)}.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** UTF-8, or the UTF-16 that PowerShell writes. A byte order mark is dropped. */
function decode(bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`It is not valid ${encoding.toUpperCase()} text.`, { cause });
  }
}
