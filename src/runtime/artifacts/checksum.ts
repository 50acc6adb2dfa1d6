import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { invalidArtifact } from '../../jobspec/artifact-source.ts';

const ALGORITHM_BY_DIGITS = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [64, 'sha256'],
  [128, 'sha512'],
]);

export interface Checksum {
  readonly algorithm: string;
  readonly digest: string;
}

/** Reads `type:value`, or a value alone, whose length tells its type. */
export function parseChecksum(text: string): Checksum {
  const [, type, digest = ''] = /^(?:(\w+):)?([\da-f]+)$/.exec(text.toLowerCase()) ?? [];
  const algorithm = ALGORITHM_BY_DIGITS.get(digest.length);
  if (algorithm && (type ?? algorithm) === algorithm) return { algorithm, digest };
  throw invalidArtifact('a checksum must be md5, sha1, sha256 or sha512, a colon, and all of its hexadecimal digits');
}

/** Finds a file in the output of `sha256sum` and its like, in GNU's form or BSD's. A sum with no name is any file's. */
export function checksumInList(list: string, fileName: string): Checksum {
  for (const line of list.split('\n')) {
    const { digest, name = fileName } =
      (
        /^(?<digest>[\da-f]{32,})(?:\s+\*?(?<name>.+))?$/i.exec(line.trim()) ??
        /^\w+ ?\((?<name>.+)\) ?= (?<digest>[\da-f]+)$/i.exec(line.trim())
      )?.groups ?? {};
    if (digest && posix.basename(name) === fileName) return parseChecksum(digest);
  }
  throw new Error(`the file of checksums has none for ${JSON.stringify(fileName)}`);
}

export async function verify(file: string, { algorithm, digest }: Checksum, signal: AbortSignal): Promise<void> {
  const hash = createHash(algorithm);
  for await (const chunk of createReadStream(file, { signal })) hash.update(chunk);
  const found = hash.digest('hex');
  if (found !== digest) throw new Error(`checksums did not match: expected ${algorithm}:${digest}, got ${found}`);
}
