import type { StringMap } from '../record.ts';

/** What an operator has set while the node ran. Null hides a key of its static meta. */
export type DynamicMeta = Readonly<Record<string, string | null>>;

export interface NodeMeta {
  /** What jobs see. */
  readonly Meta: StringMap;
  readonly Dynamic: DynamicMeta;
  /** From the agent's configuration, or from `node add`, over Nomad's defaults. */
  readonly Static: StringMap;
}

const ENVOY_IMAGE = 'docker.io/envoyproxy/envoy:v${NOMAD_envoy_version}';

/** Every client of Nomad has these, so jobs name them. The built-in proxy heeds none. */
const CONNECT_DEFAULTS: StringMap = {
  'connect.gateway_image': ENVOY_IMAGE,
  'connect.log_level': 'info',
  'connect.proxy_concurrency': '1',
  'connect.sidecar_image': ENVOY_IMAGE,
  'connect.transparent_proxy.default_outbound_port': '15001',
  'connect.transparent_proxy.default_uid': '101',
};

export function nodeMeta(configured: StringMap = {}, Dynamic: DynamicMeta = {}): NodeMeta {
  const Static = { ...CONNECT_DEFAULTS, ...configured };
  const set = Object.entries({ ...Static, ...Dynamic }).filter((pair): pair is [string, string] => pair[1] !== null);
  return { Meta: Object.fromEntries(set), Dynamic, Static };
}

/** A null is kept only where there is a static key for it to hide. */
export const withMetaChanges = (Static: StringMap, before: DynamicMeta, changes: DynamicMeta): DynamicMeta =>
  Object.fromEntries(
    Object.entries({ ...before, ...changes }).filter(([key, value]) => value !== null || Object.hasOwn(Static, key)),
  );

/** HCL identifiers joined by dots, so that a job can name it as `${meta.KEY}`. */
export const isMetaKey = (key: string): boolean =>
  key.split('.').every((part) => /^[\p{ID_Start}_][\p{ID_Continue}-]*$/u.test(part));
