import { isDeepStrictEqual } from 'node:util';
import type { Service } from '../jobspec/types.ts';
import { portsHeldBy } from '../model/allocated-resources.ts';
import type { Allocation } from '../model/allocation.ts';
import type { NodeFingerprint } from '../model/node.ts';
import type { ServiceInstance } from '../model/service.ts';
import { interpolate, type Variables } from './interpolate.ts';

/** A group or a task, as the one that offers services. */
export interface ServiceOwner {
  readonly allocation: Allocation;
  readonly node: NodeFingerprint;
  /** As in a registration's id: the task's name, or `group-NAME`. */
  readonly name: string;
  readonly services: readonly Service[];
  variables(): Variables;
}

export function resolveServices({ allocation, node, name, services, variables }: ServiceOwner): ServiceInstance[] {
  if (services.length === 0) return [];
  const known = variables();
  const resolve = (text: string): string => interpolate(text, known);
  const ports = portsHeldBy(allocation.AllocatedResources);
  return services.map((service) => {
    const [serviceName, label] = [resolve(service.Name), resolve(service.PortLabel)];
    const port = ports.find(({ Label }) => Label === label);
    const isCanary = allocation.DeploymentStatus?.Canary && service.CanaryTags?.length;
    return {
      ID: `_nomad-task-${allocation.ID}-${name}-${serviceName}-${label}`,
      ServiceName: serviceName,
      Namespace: allocation.Namespace,
      JobID: allocation.JobID,
      AllocID: allocation.ID,
      NodeID: node.ID,
      Datacenter: node.Datacenter,
      Address: resolve(service.Address) || (port?.HostIP ?? node.Attributes['unique.network.ip-address'] ?? ''),
      Port: port?.Value ?? (Number(label) || 0),
      Tags: ((isCanary ? service.CanaryTags : service.Tags) ?? []).map(resolve),
    };
  });
}

/** The services that one allocation offers now. */
export class ServiceCatalog {
  readonly #byOwner = new Map<string, readonly ServiceInstance[]>();
  readonly #onChange: () => void;
  #isClosed = false;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get instances(): ServiceInstance[] {
    // Two services with the same name and port are one registration.
    return [...new Map([...this.#byOwner.values()].flat().map((each) => [each.ID, each])).values()];
  }

  replace(owner: string, instances: readonly ServiceInstance[]): void {
    if (this.#isClosed || isDeepStrictEqual(this.#byOwner.get(owner) ?? [], instances)) return;
    this.#byOwner.set(owner, instances);
    this.#onChange();
  }

  /** Withdraws all of them for good, so that an update during a shutdown delay brings none back. */
  close(): void {
    this.#isClosed = true;
    this.#byOwner.clear();
    this.#onChange();
  }
}
