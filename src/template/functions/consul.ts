import { type Functions, unavailable } from './define.ts';

const CATALOG = ['service', 'services', 'connect', 'node', 'nodes', 'datacenters'];

export const consul: Functions = {
  ...unavailable(CATALOG, 'this function asks Consul, which the local cluster does not have'),
  ...unavailable(['caLeaf', 'caRoots'], 'the local cluster has no certificate authority, as its mesh does not use TLS'),
  ...unavailable(
    ['peerings', 'partitions', 'exportedServices', 'importedServices'],
    'the local cluster has one catalog, with no peers or partitions',
  ),
};
