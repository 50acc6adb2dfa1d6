import { decodeDockerConfig } from '../jobspec/drivers/docker.ts';
import { containerDriver, type DriverTools } from './drivers/docker/container-driver.ts';
import { Engine, type EngineLocation } from './drivers/docker/engine.ts';
import { EngineMonitor } from './drivers/docker/engine-monitor.ts';
import { findPodman } from './drivers/docker/find-engine.ts';
import { keepSweeping, type SweepOptions } from './drivers/docker/leftovers.ts';
import { configOfPodmanTask } from './drivers/docker/podman-config.ts';
import { Pulls } from './drivers/docker/pulls.ts';
import type { Driver, DriverHealth } from './drivers/driver.ts';
import { type Bridge, defaultAddress, type HostAddress, LOOPBACK } from './host/address.ts';
import { NameRelay } from './names/name-relay.ts';
import type { RelayDesk } from './names/relay-desk.ts';
import type { Firewall } from './network/firewall.ts';
import { Holders } from './network/holders.ts';

/** What follows from a Docker endpoint. The nodes that name the same one share it. */
export interface EngineSite {
  readonly driver: Driver;
  readonly podmanDriver: Driver;
  readonly holders: Holders;
  readonly nameRelay: NameRelay | undefined;
  address(): HostAddress;
  innerAddress(): HostAddress;
  /** Calls back when the address or a driver's health has changed. Returns a way to stop. */
  onChange(listener: () => void): () => void;
}

export interface EngineSiteOptions extends Omit<DriverTools, 'pulls' | 'holderEngine'>, SweepOptions {
  /** The address that the operator chose, if any. Otherwise it follows the engine's bridge. */
  chosenAddress(bridge: Bridge | undefined): HostAddress | undefined;
  readonly firewall: Firewall;
  readonly desk: RelayDesk | undefined;
}

export async function openEngineSite(location: EngineLocation, options: EngineSiteOptions): Promise<EngineSite> {
  const { chosenAddress, firewall, desk, clusterId, closed, clock, environment } = options;
  const docker = new EngineMonitor(new Engine(location, clock), clock);
  const podman = new EngineMonitor(new Engine(findPodman(environment), clock), clock);
  const monitors = [docker, podman];
  const listeners = new Set<() => void>();
  closed.throwIfAborted();
  for (const monitor of monitors) closed.addEventListener('abort', () => monitor.close());

  await Promise.all(monitors.map((monitor) => monitor.open()));
  const chosen = chosenAddress(docker.bridge);
  // To choose loopback is to keep off the bridge as well.
  const findInner = async (): Promise<HostAddress> =>
    chosen?.ip === LOOPBACK ? chosen : defaultAddress(docker.bridge, firewall);
  let inner = await findInner();
  for (const monitor of monitors) {
    monitor.onChange(async () => {
      inner = await findInner();
      for (const listener of listeners) listener();
    });
    void keepSweeping(monitor, options);
  }
  const tools = { ...options, pulls: new Pulls(clock), holderEngine: docker.engine };
  const holders = new Holders(docker, clusterId, closed);
  return {
    driver: containerDriver(tools, {
      monitor: () => docker,
      health: () => docker.health,
      configOf: ({ config }) => decodeDockerConfig(config),
    }),
    podmanDriver: containerDriver(tools, {
      monitor: () => (podman.isMissing ? docker : podman),
      health: () => healthOfPodmanDriver(podman, docker),
      configOf: configOfPodmanTask,
    }),
    holders,
    nameRelay: desk && new NameRelay(docker, holders, { ...options, desk }),
    address: () => chosen ?? inner,
    innerAddress: () => inner,
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** Once Podman has answered, the driver stays with it, so that its restart does not scatter tasks over two engines. */
export function healthOfPodmanDriver(podman: EngineMonitor, docker: EngineMonitor): DriverHealth {
  if (!podman.isMissing) return podman.health;
  if (docker.isPodman) return docker.health;
  // The words do not follow Docker's health, or each node event about that would come twice.
  const description = `${podman.health.description}. Its tasks go to Docker, if that is healthy.`;
  return { state: docker.health.state, description, attributes: { stand_in: 'docker' } };
}
