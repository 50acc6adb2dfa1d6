import { MINUTE, type Nanos } from '../../base/time.ts';
import type { StringMap } from '../../model/record.ts';

/** What `client { artifact {} }` sets. A limit of zero is no limit. */
export interface ArtifactSettings {
  readonly httpTimeout: Nanos;
  readonly gitTimeout: Nanos;
  readonly hgTimeout: Nanos;
  readonly maxDownloadBytes: number;
  readonly maxUnpackedBytes: number;
  readonly maxUnpackedFiles: number;
  /** Further variables that git and hg inherit, with commas between. */
  readonly inheritedNames: string;
}

export const DEFAULT_ARTIFACT_SETTINGS: ArtifactSettings = {
  httpTimeout: 30 * MINUTE,
  gitTimeout: 30 * MINUTE,
  hgTimeout: 30 * MINUTE,
  maxDownloadBytes: 100e9,
  maxUnpackedBytes: 100e9,
  maxUnpackedFiles: 4096,
  inheritedNames: '',
};

const PROXY_NAMES = ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy'];
const ALWAYS_INHERITED = ['PATH', 'HOME', ...PROXY_NAMES, ...PROXY_NAMES.map((name) => name.toUpperCase())];

export interface ArtifactPolicy extends ArtifactSettings {
  /** For the programs that fetch and unpack. */
  readonly environment: StringMap;
}

export function artifactPolicy(
  chosen: Partial<ArtifactSettings> | undefined,
  ofAgent: Readonly<Record<string, string | undefined>>,
): ArtifactPolicy {
  const settings = { ...DEFAULT_ARTIFACT_SETTINGS, ...chosen };
  const names = [...ALWAYS_INHERITED, ...settings.inheritedNames.split(',').map((name) => name.trim())];
  const inherited = names.flatMap((name) => (ofAgent[name] === undefined ? [] : [[name, ofAgent[name]]]));
  return { ...settings, environment: Object.fromEntries(inherited) };
}

/** No limit is written as a huge one, so that a constraint with `>=` holds. */
export const artifactAttributes = ({ maxDownloadBytes }: ArtifactSettings): StringMap => ({
  'artifact.http_max_size': String(maxDownloadBytes || Number.MAX_SAFE_INTEGER),
});
