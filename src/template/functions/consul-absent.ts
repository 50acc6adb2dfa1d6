const NO_CERTIFICATES = 'the local cluster has no certificate authority, as its mesh does not use TLS';
const NO_PEERS = 'the local cluster has one catalog, with no peers or partitions';

/** Consul's look-ups that nothing here can answer, each with the reason. */
export const ABSENT_FROM_CONSUL: ReadonlyMap<string, string> = new Map([
  ['caLeaf', NO_CERTIFICATES],
  ['caRoots', NO_CERTIFICATES],
  ['peerings', NO_PEERS],
  ['partitions', NO_PEERS],
  ['exportedServices', NO_PEERS],
  ['importedServices', NO_PEERS],
]);
