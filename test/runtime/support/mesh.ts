import { allocationOf, NODE, shell } from './allocations.ts';

export const HOST_IP = '203.0.113.1';
export const MESH_NODE = { ...NODE, Datacenter: 'dc1', Meta: {}, Attributes: { 'unique.network.ip-address': HOST_IP } };

/** An allocation of a bridge group with these services. Its ports are numbered from 20000. */
export function meshAllocation(...Services: object[]) {
  const allocation = allocationOf([shell('true')], { group: { Networks: [{ Mode: 'bridge' }], Services } });
  const wanted = allocation.Job.TaskGroups[0].Networks[0].DynamicPorts ?? [];
  const Ports = wanted.map(({ Label }, index) => ({ Label, HostIP: HOST_IP, Value: 20_000 + index, To: -1 }));
  return { ...allocation, AllocatedResources: { ...allocation.AllocatedResources, Shared: { Ports } } };
}

export const withSidecar = (SidecarService: object = {}, more: object = {}, SidecarTask?: object) => ({
  Name: 'api',
  PortLabel: '9001',
  Connect: { SidecarService, SidecarTask },
  ...more,
});

export const asGateway = (Gateway: object) => ({ Name: 'gate', Connect: { Gateway } });
