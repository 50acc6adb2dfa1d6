import type { NodeFingerprint } from '../model/nodes/node.ts';
import type { StringMap } from '../model/record.ts';
import { CONSUL_VERSION } from '../model/services/consul.ts';

/** Only its being above zero matters: the built-in proxy is told what to do through a file. */
const NOMINAL_GRPC_PORT = '8502';

/** What Nomad would learn from a Consul agent on the node. Services and Connect imply constraints on these. */
export const consulAttributes = ({ Name, Datacenter }: Pick<NodeFingerprint, 'Name' | 'Datacenter'>): StringMap => ({
  'consul.version': CONSUL_VERSION,
  'consul.sku': 'builtin',
  'consul.connect': 'true',
  'consul.grpc': NOMINAL_GRPC_PORT,
  'consul.server': 'false',
  'consul.datacenter': Datacenter,
  'unique.consul.name': Name,
});
