// Where the mesh finds a service, according to the catalog.

import { groupBy } from '../../base/collections.ts';
import { type ConsulInstance, consulStatus } from '../../model/services/consul.ts';
import type { ServiceRegistration } from '../../model/services/service.ts';
import type { Target } from './plan.ts';

export const EVERY_SERVICE = '*';

export class MeshCatalog {
  /** What is no part of the mesh, by name. */
  readonly #plain: ReadonlyMap<string, readonly ServiceRegistration[]>;
  /** Sidecars, native instances and terminating gateways, by the service that they lead to. */
  readonly #entrances = new Map<string, readonly ServiceRegistration[]>();

  constructor(instances: readonly ConsulInstance[]) {
    const all = instances.map(({ service }) => service);
    this.#plain = groupBy(
      all.filter(({ Connect }) => !Connect),
      ({ ServiceName }) => ServiceName,
    );
    const links = all.flatMap((entrance) => (entrance.Connect?.Destinations ?? []).map((name) => ({ name, entrance })));
    const byName = groupBy(links, ({ name }) => name);
    for (const name of new Set([...byName.keys(), ...this.#plain.keys()])) {
      const found = byName.get(name) ?? byName.get(EVERY_SERVICE);
      if (!found || name === EVERY_SERVICE) continue;
      this.#entrances.set(
        name,
        found.map(({ entrance }) => entrance),
      );
    }
  }

  get meshServices(): string[] {
    return [...this.#entrances.keys()].sort();
  }

  /** Those that a terminating gateway's `*` stands for: all that have no sidecar and are not native. */
  get outsideServices(): string[] {
    const isInside = (name: string) =>
      this.#entrances.get(name)?.some(({ Connect }) => Connect?.Role !== 'terminating');
    return [...this.#plain.keys()].filter((name) => !isInside(name)).sort();
  }

  /** A terminating gateway counts only while it has somewhere to lead. */
  meshTargets(name: string): Target[] {
    const isOutside = this.plainTargets(name).length > 0;
    const entrances = this.#entrances.get(name);
    return healthyTargets(entrances?.filter(({ Connect }) => isOutside || Connect?.Role !== 'terminating'));
  }

  plainTargets(name: string): Target[] {
    return healthyTargets(this.#plain.get(name));
  }
}

/** As in Consul's mesh, an instance with a warning still serves. */
const healthyTargets = (instances: readonly ServiceRegistration[] = []): Target[] =>
  instances.filter(({ Health, Port }) => consulStatus(Health) !== 'critical' && Port > 0).map(targetOf);

function targetOf({ Address, Port, Connect, Health, Weights }: ServiceRegistration): Target {
  const isProxy = !!Connect && Connect.Role !== 'native';
  return {
    host: Address,
    port: Port,
    isProxy,
    ...(!isProxy && { mayBeHollow: true }),
    ...(Weights && { weight: consulStatus(Health) === 'warning' ? Weights.Warning : Weights.Passing }),
  };
}
