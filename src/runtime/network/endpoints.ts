// Where a service is to be reached, or a check is to look, under each `address_mode`.

import { portsKnownTo } from '../../model/allocations/allocated-resources.ts';
import type { Allocation } from '../../model/allocations/allocation.ts';
import type { NodeFingerprint } from '../../model/nodes/node.ts';
import { OWN_ADDRESS } from '../../model/nodes/site.ts';
import type { OwnAddress } from '../drivers/driver.ts';
import { innerPort } from '../task/environment.ts';

export interface Endpoint {
  readonly address: string;
  readonly port: number;
}

export interface Whereabouts {
  readonly allocation: Allocation;
  readonly node: NodeFingerprint;
  /** As in a registration's id: the task's name, or `group-NAME`. */
  readonly name: string;
  /** That of the group's namespace or of the task's container, if there is one. */
  readonly ownAddress?: OwnAddress | undefined;
}

/** `label` names one of the allocation's ports, or is a number. What has no address of its own has the host's. */
export function endpointOf(mode: string, label: string, { allocation, node, name, ownAddress }: Whereabouts): Endpoint {
  const port = portsKnownTo(allocation.AllocatedResources, name).find(({ Label }) => Label === label);
  const written = Number(label) || 0;
  if (ownAddress && (mode === 'alloc' || mode === 'driver' || (mode === 'auto' && ownAddress.isPreferred))) {
    return { address: ownAddress.ip, port: port ? (ownAddress.innerPorts?.[port.Value] ?? innerPort(port)) : written };
  }
  return { address: port?.HostIP ?? node.Attributes[OWN_ADDRESS] ?? '', port: port?.Value ?? written };
}
