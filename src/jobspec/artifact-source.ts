// What an artifact's `source` and `options` ask for, in go-getter's notation: `getter::address//subfolder?options`.

import { UserError } from '../base/errors.ts';
import { parseBool } from '../base/words.ts';
import type { Artifact } from './types.ts';
import { quote } from './validation/finding.ts';

export type Compression = 'gzip' | 'bzip2' | 'xz' | 'zstd';

export type Packing =
  | { readonly holds: 'zip' }
  | { readonly holds: 'tar'; readonly compression?: Compression }
  | { readonly holds: 'one file'; readonly compression: Compression };

interface AnySource {
  /** Without the options that are meant for us. */
  readonly url: URL;
  /** The part that is wanted, as patterns for one name each. Empty for all of it. */
  readonly subfolder: readonly string[];
  readonly checksum: string | undefined;
}

export interface HttpSource extends AnySource {
  readonly getter: 'http';
  readonly packing: Packing | undefined;
  readonly fileName: string | undefined;
}

export interface RepositorySource extends AnySource {
  readonly getter: 'git' | 'hg';
  readonly revision: string | undefined;
  readonly depth: number | undefined;
  /** In Base64. */
  readonly sshKey: string | undefined;
}

export type ArtifactSource = HttpSource | RepositorySource;

const SCHEMES_OF_GETTER: Readonly<Record<ArtifactSource['getter'], readonly string[]>> = {
  http: ['http', 'https'],
  git: ['http', 'https', 'ssh', 'git'],
  hg: ['http', 'https', 'ssh'],
};

/** By `archive` option or ending. An ending comes before any that it ends in. */
const PACKINGS: readonly (readonly [string[], Packing])[] = [
  [['tar.gz', 'tgz'], { holds: 'tar', compression: 'gzip' }],
  [['tar.bz2', 'tbz2'], { holds: 'tar', compression: 'bzip2' }],
  [['tar.xz', 'txz'], { holds: 'tar', compression: 'xz' }],
  [['tar.zst', 'tzst'], { holds: 'tar', compression: 'zstd' }],
  [['tar'], { holds: 'tar' }],
  [['zip'], { holds: 'zip' }],
  [['gz'], { holds: 'one file', compression: 'gzip' }],
  [['bz2'], { holds: 'one file', compression: 'bzip2' }],
  [['xz'], { holds: 'one file', compression: 'xz' }],
  [['zst'], { holds: 'one file', compression: 'zstd' }],
];

const FORGE = /^((?:github\.com|gitlab\.com|bitbucket\.org)\/[^/]+\/[^/]+?)(?:\.git)?(?:\/+(.*))?$/;
const LIKE_SCP = /^([^@/:]+@[^@/:]+):\/?(.*)$/;

/** Trying again cannot mend it. */
export const invalidArtifact = (message: string): UserError => new UserError(message, { code: 'invalid' });

/** Throws a `UserError` that repeats no part of the source which could be a secret. */
export function parseSource({
  GetterSource,
  GetterOptions,
  GetterMode,
}: Pick<Artifact, 'GetterSource' | 'GetterOptions' | 'GetterMode'>): ArtifactSource {
  const [location = '', ...query] = GetterSource.split('?');
  const { getter, address } = identify(location);
  const [, base = address, inside = ''] = /^(.*?:\/\/.*?)\/\/(.*)$/.exec(address) ?? [];
  if (!URL.canParse(base)) throw invalidArtifact('the source is not a valid URL');
  const url = new URL(base);
  const options = new Options(query.join('?'), GetterOptions);
  const subfolder = inside.split('/').filter((name) => name !== '' && name !== '.');
  if (subfolder.includes('..')) throw invalidArtifact('the folder after "//" cannot hold ".."');
  const common = { url, subfolder, checksum: options.take('checksum')?.trim() };
  const source: ArtifactSource =
    getter === 'http'
      ? { getter, ...common, packing: packingOf(url, options.take('archive')), fileName: fileNameIn(options) }
      : { getter, ...common, ...repositoryOptions(getter, url, options) };
  url.search = options.rest();
  if (getter !== 'http' && GetterMode === 'file' && subfolder.length === 0) {
    // The last name is then the file's, and what comes before it the repository's.
    subfolder.push(lastNameOf(url));
    url.pathname = url.pathname.replace(/\/[^/]*$/, '');
  }
  return source;
}

/** Which getter fetches a source, and from what URL. Throws for a kind of source that we cannot fetch. */
export function identify(location: string): { getter: ArtifactSource['getter']; address: string } {
  const [, forced, written = location] = /^(\w+)::(.*)$/s.exec(location) ?? [];
  const expanded = written.replace(FORGE, 'https://$1.git//$2').replace(LIKE_SCP, 'ssh://$1/$2');
  const scheme = /^([a-z][\w+.-]*):\/\//i.exec(expanded)?.[1]?.toLowerCase();
  const named = forced ?? (expanded === written ? (scheme ?? cloudOf(written)) : 'git');
  const getter = named === 'https' ? 'http' : named;
  if (getter !== undefined && getter !== 'http' && getter !== 'git' && getter !== 'hg') {
    throw invalidArtifact(`${quote(getter)} sources are not supported: use http, https, git or hg`);
  }
  if (!getter || !scheme) throw invalidArtifact('the source needs a scheme, such as "https://" or "git::https://"');
  const schemes = SCHEMES_OF_GETTER[getter];
  if (schemes.includes(scheme)) return { getter, address: expanded };
  throw invalidArtifact(`${getter} over ${quote(scheme)} is not supported: use one of ${schemes.join(', ')}`);
}

function cloudOf(address: string): string | undefined {
  if (/^[^/]*\.amazonaws\.com\//.test(address)) return 's3';
  return /^[^/]*\.googleapis\.com\//.test(address) ? 'gcs' : undefined;
}

/** A query and an `options` block, which wins. What nobody takes goes to the server as written, since it may be signed. */
class Options {
  #pairs: (readonly [name: string, pair: string])[];

  constructor(query: string, block: Artifact['GetterOptions']) {
    const named = (pair: string) => [[...new URLSearchParams(pair).keys()][0] ?? '', pair] as const;
    const written = query.split('&').filter(Boolean).map(named);
    const added = new URLSearchParams(block ?? {}).toString().split('&').filter(Boolean).map(named);
    this.#pairs = [...written.filter(([name]) => !Object.hasOwn(block ?? {}, name)), ...added];
  }

  take(name: string): string | undefined {
    const [, pair] = this.#pairs.find(([each]) => each === name) ?? [];
    this.#pairs = this.#pairs.filter(([each]) => each !== name);
    return new URLSearchParams(pair).get(name) || undefined;
  }

  rest(): string {
    return this.#pairs.map(([, pair]) => pair).join('&');
  }
}

function packingOf({ pathname }: URL, archive: string | undefined): Packing | undefined {
  if (archive === undefined)
    return PACKINGS.find(([names]) => names.some((name) => pathname.endsWith(`.${name}`)))?.[1];
  if (parseBool(archive) !== undefined) return undefined;
  const [, packing] = PACKINGS.find(([names]) => names.includes(archive)) ?? [];
  if (packing) return packing;
  const known = PACKINGS.flatMap(([names]) => names).join(', ');
  throw invalidArtifact(`unknown archive format ${quote(archive)}: use false, or one of ${known}`);
}

function fileNameIn(options: Options): string | undefined {
  const name = options.take('filename');
  if (name?.split('/').includes('..')) throw invalidArtifact('filename cannot hold ".."');
  return name;
}

function repositoryOptions(
  getter: RepositorySource['getter'],
  url: URL,
  options: Options,
): Pick<RepositorySource, 'revision' | 'depth' | 'sshKey'> {
  const revisionOption = getter === 'git' ? 'ref' : 'rev';
  const revision = options.take(revisionOption);
  const depth = getter === 'git' ? options.take('depth') : undefined;
  const passedOn = { [revisionOption]: revision, host: decoded(url.hostname), user: decoded(url.username) };
  for (const [name, value] of Object.entries(passedOn)) {
    const isCredential = name === 'user' && url.protocol !== 'ssh:';
    if (value?.startsWith('-') && !isCredential) {
      throw invalidArtifact(`the ${name} cannot begin with "-", which would pass an option to ${getter}`);
    }
  }
  if (depth !== undefined && !/^\d{1,9}$/.test(depth)) throw invalidArtifact('depth must be a whole number');
  // A key that is pasted into a query has its plus signs read as spaces.
  return { revision, depth: Number(depth) || undefined, sshKey: options.take('sshkey')?.replaceAll(' ', '+') };
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Empty if the path ends in no name that a file could have. */
export const lastNameOf = ({ pathname }: URL): string =>
  decoded(pathname)
    .replace(/^.*\//s, '')
    .replace(/^\.\.?$/, '');

/** Hides the user, the password and the query's values in every URL of a text, but for options that are never secret. */
export const withoutSecrets = (text: string): string =>
  text
    .replace(/\/\/(?:[^\s/]*|[^\s/:]*:(?!\d+\/)\S*)@/g, '//***@')
    .replace(/([?&](?!(?:ref|rev|depth|archive|filename|checksum)=)[^\s=&?]+=)[^\s&"']+/g, '$1***');
