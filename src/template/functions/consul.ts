import { type Functions, unavailable } from './define.ts';

const CATALOG = ['service', 'services', 'connect', 'node', 'nodes', 'datacenters'];
const KEYS = ['key', 'keyExists', 'keyOrDefault', 'ls', 'safeLs', 'tree', 'safeTree'];
const MESH = ['caLeaf', 'caRoots', 'peerings', 'partitions', 'exportedServices', 'importedServices'];

export const consul: Functions = unavailable(
  [...CATALOG, ...KEYS, ...MESH],
  'this function asks Consul, which the local cluster does not have',
);
