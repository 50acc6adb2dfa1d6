import { isDeepStrictEqual } from 'node:util';
import { roleOf } from '../../jobspec/connect/roles.ts';
import { SIDECAR_SUFFIX, sidecarPortLabel } from '../../jobspec/connect/sidecar.ts';
import { isEmpty } from '../../jobspec/kinds.ts';
import type { Service } from '../../jobspec/types.ts';
import type { StringMap } from '../../model/record.ts';
import type { ServiceInstance } from '../../model/services/service.ts';
import { type Endpoint, endpointOf, type Whereabouts } from '../network/endpoints.ts';
import { interpolate, type Variables } from '../task/interpolate.ts';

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
  return services.flatMap((service) => {
    const [serviceName, label] = [resolve(service.Name), resolve(service.PortLabel)];
    const { address, port } = endpointOf(service.Address ? 'host' : service.AddressMode, label, owner);
    const isCanary = allocation.DeploymentStatus?.Canary;
    const tags = isCanary && service.CanaryTags?.length ? service.CanaryTags : service.Tags;
    const meta = isCanary && !isEmpty(service.CanaryMeta) ? service.CanaryMeta : service.Meta;
    const instance = {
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
    const sidecar = service.Connect?.SidecarService;
    if (!sidecar) return withMeshPart(instance, service);
    const own = {
      ...(sidecar.Tags?.length && { Tags: sidecar.Tags.map(resolve) }),
      ...(sidecar.Meta && { Meta: resolveMap(sidecar.Meta) }),
    };
    return [instance, { ...sidecarOf(instance, endpointOf('host', sidecarPortLabel(service), owner)), ...own }];
  });
}

/** As in Consul, it has the tags and the meta of its service unless it is given its own. */
const sidecarOf = (
  { TaggedAddresses: _, ...fronted }: ServiceInstance,
  { address, port }: Endpoint,
): ServiceInstance => ({
  ...fronted,
  ID: fronted.ID + SIDECAR_SUFFIX,
  ServiceName: fronted.ServiceName + SIDECAR_SUFFIX,
  Address: address,
  Port: port,
  Connect: { Role: 'proxy', Destinations: [fronted.ServiceName], DestinationID: fronted.ID },
});

function withMeshPart(instance: ServiceInstance, { Connect }: Service): ServiceInstance {
  const Role = roleOf(Connect);
  if (!Role) return instance;
  const linked = Connect?.Gateway?.Terminating?.Services?.map(({ Name }) => Name) ?? [];
  return { ...instance, Connect: { Role, Destinations: Role === 'native' ? [instance.ServiceName] : linked } };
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
