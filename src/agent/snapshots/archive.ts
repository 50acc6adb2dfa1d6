// A snapshot is a gzipped tar: a manifest, and then the database and the keys under the names that they have in a home.

import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { extract, pack } from 'tar-stream';
import { messageOf, systemCodeOf, UserError } from '../../base/errors.ts';
import { printable } from '../../base/words.ts';
import type { SnapshotManifest } from '../../model/cluster/snapshot.ts';

export const DATABASE = 'state.db';
export const KEY_FILE = /^keys\/([a-z]+)\.key$/;

const LAYOUT = 1;
const MANIFEST = 'nomadish.json';
const NOMADS_MANIFEST = 'meta.json';
const LARGEST_MANIFEST_BYTES = 2 ** 16;

/** Writes the files `names` of `folder` into `archive`. */
export async function packSnapshot(
  about: Omit<SnapshotManifest, 'Layout' | 'Checksums'>,
  folder: string,
  names: readonly string[],
  archive: string,
): Promise<void> {
  const checksums = names.map(async (name) => [name, (await digestOf(join(folder, name))).toString('hex')]);
  const manifest = { Layout: LAYOUT, ...about, Checksums: Object.fromEntries(await Promise.all(checksums)) };
  const tar = pack();
  const fill = async (): Promise<void> => {
    tar.entry({ name: MANIFEST, mode: 0o600 }, JSON.stringify(manifest satisfies SnapshotManifest));
    for (const name of names) {
      const path = join(folder, name);
      await pipeline(createReadStream(path), tar.entry({ name, mode: 0o600, size: statSync(path).size }));
    }
    tar.finalize();
  };
  const gzip = createGzip({ level: constants.Z_BEST_SPEED });
  await Promise.all([fill(), pipeline(tar, gzip, createWriteStream(archive, { mode: 0o600 }))]);
}

export async function digestOf(path: string): Promise<Buffer> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest();
}

/** Resolves only if every file that the manifest names is now in `folder`, as it was saved. */
export async function unpackSnapshot(source: Readable, folder: string): Promise<SnapshotManifest> {
  const entries = extract();
  let manifest: SnapshotManifest | undefined;
  const missing = new Set<string>();
  // Its failure reaches the loop through `entries`.
  const fed = pipeline(source, createGunzip(), entries).catch((error: unknown) => error);
  try {
    for await (const entry of entries) {
      const { name, size = 0 } = entry.header;
      if (!manifest) {
        if (name === NOMADS_MANIFEST) throw nomadsSnapshot();
        if (name !== MANIFEST || size > LARGEST_MANIFEST_BYTES) throw notASnapshot();
        manifest = manifestIn(await text(entry));
        for (const each of [DATABASE, ...Object.keys(manifest.Checksums)]) missing.add(each);
        continue;
      }
      if (!(missing.delete(name) && (name === DATABASE || KEY_FILE.test(name))))
        throw damagedSnapshot(`It holds ${printable(name)}, which does not belong there.`);
      const path = join(folder, name);
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      await pipeline(entry, createWriteStream(path, { mode: 0o600, flags: 'wx' }));
      if ((await digestOf(path)).toString('hex') !== manifest.Checksums[name])
        throw damagedSnapshot(`The checksum of ${name} does not match.`);
    }
    const failure = await fed;
    if (failure) throw failure;
  } catch (error) {
    entries.destroy();
    const first = await fed;
    throw explained(systemCodeOf(first)?.startsWith('Z_') && !(error instanceof UserError) ? first : error, manifest);
  }
  if (!manifest) throw notASnapshot();
  if (missing.size > 0) throw damagedSnapshot(`It lacks ${printable([...missing].join(', '))}.`);
  return manifest;
}

function manifestIn(json: string): SnapshotManifest {
  const manifest: SnapshotManifest = JSON.parse(json);
  const { Layout, Version, CreatedAt, Home, Checksums } = manifest;
  if (Layout > LAYOUT) throw newerSnapshot(Version);
  if (Layout !== LAYOUT || !Checksums || [Version, CreatedAt, Home].some((each) => typeof each !== 'string'))
    throw damagedSnapshot('Its manifest is incomplete.');
  return manifest;
}

function explained(error: unknown, manifest: SnapshotManifest | undefined): unknown {
  if (error instanceof UserError || (error instanceof Error && 'syscall' in error)) return error;
  if (systemCodeOf(error) === 'Z_BUF_ERROR')
    return refusal('The snapshot is truncated.', 'It ends before it is whole.');
  const isGzip = systemCodeOf(error) === 'Z_DATA_ERROR' && !/header check|compression method/.test(messageOf(error));
  return manifest || isGzip ? damagedSnapshot(`It cannot be unpacked: ${messageOf(error)}.`) : notASnapshot();
}

const refusal = (message: string, why?: string, next?: string): UserError =>
  new UserError(message, { code: 'invalid', why, next });

const notASnapshot = (): UserError =>
  refusal('The file is not a snapshot.', undefined, 'Make one with: nomadish operator snapshot save FILE');

const nomadsSnapshot = (): UserError =>
  refusal(
    "The snapshot is Nomad's, and only Nomad can read it.",
    undefined,
    'Restore it to Nomad with -address, or copy that cluster with: nomadish cluster import',
  );

export const damagedSnapshot = (why: string): UserError => refusal('The snapshot is damaged.', why);

export const newerSnapshot = (version: string): UserError =>
  refusal(
    'The snapshot is from a newer nomadish.',
    `Version ${printable(String(version))} saved it, in a format that this one does not read.`,
    'Use that version, or a later one.',
  );
