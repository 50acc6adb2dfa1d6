import { isDeepStrictEqual } from 'node:util';
import { isEmpty } from '../jobspec/kinds.ts';
import type { Service } from '../jobspec/types.ts';
import type { StringMap } from '../model/record.ts';
import type { ServiceInstance } from '../model/service.ts';
import { interpolate, type Variables } from './interpolate.ts';
import { endpointOf, type Whereabouts } from './network/endpoints.ts';

/** A group or a task, as the one that offers services. */
export interface ServiceOwner extends Whereabouts {
  readonly services: readonly Service[];
  variables(): Variables;
}

export function resolveServices(owner: ServiceOwner): ServiceInstance[] {
  const { allocation, node, name, services, variables } = owner;
  if (services.length === 0) return [];
  const known = variables();
  const resolve = (text: string): string => interpolate(text, known);
  const resolveMap = (map: StringMap): StringMap =>
    Object.fromEntries(Object.entries(map).map(([key, value]) => [resolve(key), resolve(value)]));
  return services.map((service) => {
    const [serviceName, label] = [resolve(service.Name), resolve(service.PortLabel)];
    const { address, port } = endpointOf(service.Address ? 'host' : service.AddressMode, label, owner);
    const isCanary = allocation.DeploymentStatus?.Canary;
    const tags = isCanary && service.CanaryTags?.length ? service.CanaryTags : service.Tags;
    const meta = isCanary && !isEmpty(service.CanaryMeta) ? service.CanaryMeta : service.Meta;
    return {
      ID: `_nomad-task-${allocation.ID}-${name}-${serviceName}-${label}`,
      ServiceName: serviceName,
      Namespace: allocation.Namespace,
      JobID: allocation.JobID,
      AllocID: allocation.ID,
      NodeID: node.ID,
      Datacenter: node.Datacenter,
      Address: resolve(service.Address) || address,
      Port: port,
      Tags: (tags ?? []).map(resolve),
      Provider: service.Provider,
      ...(meta && { Meta: resolveMap(meta) }),
      ...(service.TaggedAddresses && { TaggedAddresses: resolveMap(service.TaggedAddresses) }),
      ...(service.Weights && { Weights: service.Weights }),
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
