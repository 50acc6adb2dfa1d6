import { OWN_ADDRESS } from '../../model/nodes/site.ts';
import type { TaskHook } from './hook.ts';

/** As in Nomad, only a task that speaks Connect itself is told where Consul is. Any other may mean a Consul of its own. */
export const consulAddressHook: TaskHook = {
  name: 'consul address',
  supplies({ task, node, server }) {
    if (!task.Kind.startsWith('connect-native:')) return undefined;
    const address = server.consulAddressFrom(node.Attributes[OWN_ADDRESS] ?? '');
    return address ? { environment: { CONSUL_HTTP_ADDR: address } } : undefined;
  },
};
