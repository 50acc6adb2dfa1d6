import { chmod, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Clock } from '../../base/clock.ts';
import { messageOf } from '../../base/errors.ts';
import { globLibrary } from '../../hcl/functions/libraries.ts';
import {
  type ArtifactSource,
  type HttpSource,
  invalidArtifact,
  lastNameOf,
  parseSource,
  type RepositorySource,
} from '../../jobspec/artifact-source.ts';
import type { Artifact } from '../../jobspec/types.ts';
import { entriesOf } from './archives.ts';
import { type Checksum, checksumInList, parseChecksum, verify } from './checksum.ts';
import { download, headersFor } from './http.ts';
import { Allowance, inTime } from './limits.ts';
import { readLogins } from './netrc.ts';
import { clone } from './repositories.ts';
import type { ArtifactPolicy } from './settings.ts';
import { TreeWriter } from './tree-writer.ts';

const MAX_CHECKSUM_LIST_BYTES = 16e6;

export interface Fetching {
  /** Empty, and out of every task's reach. */
  readonly scratchFolder: string;
  readonly policy: ArtifactPolicy;
  readonly clock: Clock;
  readonly signal: AbortSignal;
}

/** Something in the scratch folder. A file takes the place of the destination, unless it has a name to go in it by. */
export type Fetched =
  | { readonly kind: 'folder'; readonly path: string }
  | { readonly kind: 'file'; readonly path: string; readonly name?: string };

/** Downloads, checks and unpacks an artifact whose variables have been filled in. */
export function fetchArtifact(artifact: Artifact, fetching: Fetching): Promise<Fetched> {
  const source = parseSource(artifact);
  return source.getter === 'http' ? fetchUrl(source, artifact, fetching) : fetchRepository(source, artifact, fetching);
}

async function fetchUrl(source: HttpSource, artifact: Artifact, fetching: Fetching): Promise<Fetched> {
  const { url, packing, subfolder } = source;
  const { scratchFolder, policy, signal } = fetching;
  const { GetterMode: mode, GetterHeaders, GetterInsecure: isInsecure } = artifact;
  const name = source.fileName ?? lastNameOf(url);
  refuseMisfit(source, mode, name);
  const checksum = await expectedChecksum(source, lastNameOf(url), artifact, fetching);
  const path = join(scratchFolder, 'download');
  const allowance = Allowance.bySetting('http_max_size', policy.maxDownloadBytes, 'bytes');
  const logins = await readLogins(policy.environment);
  await inTime(fetching, 'http_read_timeout', policy.httpTimeout, (signal) =>
    writeFile(path, download(url, { headers: GetterHeaders ?? {}, logins, isInsecure, signal }, allowance)),
  );
  await chmod(path, 0o644);
  if (checksum) await verify(path, checksum, signal);
  if (!packing) return { kind: 'file', path, ...(mode !== 'file' && { name }) };

  const tree = join(scratchFolder, 'tree');
  const writer = new TreeWriter(tree, policy, signal);
  for await (const entry of entriesOf(path, packing, { ...policy, signal })) await writer.add(entry);
  await writer.finish();
  return partOf(tree, subfolder, mode);
}

function refuseMisfit({ packing, subfolder }: HttpSource, mode: Artifact['GetterMode'], name: string): void {
  if (packing?.holds === 'one file' && mode !== 'file') {
    throw invalidArtifact(`a ${packing.compression} file needs mode = "file" to be unpacked, or archive = false`);
  }
  if (packing) return;
  if (mode === 'dir' || subfolder.length > 0) {
    const asked = mode === 'dir' ? 'mode = "dir"' : 'a folder after "//"';
    throw invalidArtifact(`${asked} needs an archive or a repository; if this is an archive, set the option archive`);
  }
  if (mode !== 'file' && name === '') {
    throw invalidArtifact('the URL ends in no name for the file: set the option filename, or mode = "file"');
  }
}

async function fetchRepository(source: RepositorySource, artifact: Artifact, fetching: Fetching): Promise<Fetched> {
  const { getter, subfolder } = source;
  const { scratchFolder, policy, signal } = fetching;
  const { GetterMode: mode, GetterInsecure: isInsecure } = artifact;
  if (source.checksum && mode !== 'file') throw invalidArtifact('a checksum is for a file, and this is a folder');
  const checksum = await expectedChecksum(source, subfolder.at(-1) ?? '', artifact, fetching);
  const tree = join(scratchFolder, 'tree');
  await inTime(fetching, `${getter}_timeout`, policy[`${getter}Timeout`], (signal) =>
    clone(source, tree, { environment: policy.environment, scratchFolder, isInsecure, signal }),
  );
  const part = await partOf(tree, subfolder, mode);
  if (checksum) await verify(part.path, checksum, signal);
  return part;
}

async function expectedChecksum(
  { checksum, url }: ArtifactSource,
  fileName: string,
  { GetterHeaders, GetterInsecure: isInsecure }: Artifact,
  fetching: Fetching,
): Promise<Checksum | undefined> {
  if (!checksum?.startsWith('file:')) return checksum ? parseChecksum(checksum) : undefined;
  const address = checksum.slice('file:'.length);
  if (!/^https?:\/\//.test(address)) throw invalidArtifact('a file of checksums must have an http or https URL');
  const listUrl = new URL(address);
  const headers = headersFor(listUrl, url, GetterHeaders ?? {});
  const allowance = new Allowance(MAX_CHECKSUM_LIST_BYTES, `${MAX_CHECKSUM_LIST_BYTES} bytes`);
  const logins = await readLogins(fetching.policy.environment);
  const list = await inTime(fetching, 'http_read_timeout', fetching.policy.httpTimeout, (signal) =>
    text(download(listUrl, { headers, logins, isInsecure, signal }, allowance)),
  ).catch((error) => {
    throw new Error(`cannot get the file of checksums: ${messageOf(error)}`);
  });
  return checksumInList(list, fileName);
}

/** Goes down by the patterns after `//`, never through a link. In file mode, what it comes to must be one file. */
async function partOf(tree: string, patterns: readonly string[], mode: Artifact['GetterMode']): Promise<Fetched> {
  let paths = [tree];
  for (const [index, pattern] of patterns.entries()) {
    const matches = globLibrary()(pattern, { dot: true });
    const isFile = mode === 'file' && index === patterns.length - 1;
    const entries = await Promise.all(paths.map((path) => readdir(path, { withFileTypes: true })));
    paths = entries
      .flat()
      .filter(
        (entry) => (entry.name === pattern || matches(entry.name)) && (isFile ? entry.isFile() : entry.isDirectory()),
      )
      .map(({ parentPath, name }) => join(parentPath, name));
  }
  if (mode === 'file' && patterns.length === 0) paths = await filesIn(tree);
  const kind = mode === 'file' ? 'file' : 'folder';
  if (paths[0] && paths.length === 1) return { kind, path: paths[0] };
  const place = patterns.length > 0 ? `at ${JSON.stringify(patterns.join('/'))}` : 'in the archive';
  throw new Error(`expected one ${kind} ${place}, and found ${paths.length}`);
}

/** Node's own recursive listing follows links in some versions. */
async function filesIn(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isFile()) files.push(join(folder, entry.name));
    if (entry.isDirectory()) files.push(...(await filesIn(join(folder, entry.name))));
  }
  return files;
}
